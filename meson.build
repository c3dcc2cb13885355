project('hipc', 'c',
  version: '1.0.0',
  license: 'MIT',
  meson_version: '>=1.0.1',
  default_options: ['buildtype=release', 'c_std=c11', 'cpp_std=c++17', 'warning_level=2'])

fs = import('fs')
cc = meson.get_compiler('c')
threads = dependency('threads')
libm = cc.find_library('m', required: false)
libdl = dependency('dl')

version = meson.project_version().split('.')
version_number = version[0].to_int() * 10000 + version[1].to_int() * 100 + version[2].to_int()
version_arg = '-DLIBRARY_VERSION=@0@'.format(version_number)

# A fused multiply-add would round differently from one CPU to the next.
add_project_arguments('-D_GNU_SOURCE', '-ffp-contract=off', language: 'c')
public_include = include_directories('include')
kernel_include = include_directories('kernels')

# A wheel is for the machine that builds it, so by default it gets a module only where that vendor's GPU is.
wants_cuda = get_option('cuda').disable_auto_if(get_option('python') and not fs.exists('/dev/nvidiactl') and not fs.exists('/dev/dxg'))
wants_hip = get_option('hip').disable_auto_if(get_option('python') and not fs.exists('/dev/kfd'))

subdir('kernels')
subdir('src')
if get_option('python')
  subdir_done()
endif
subdir('docs/examples')
subdir('tests')
subdir('bench')

install_headers('include/hipc.h')

# The prefix is relative to the file, so that an install can be moved.
pkgconfig_dir = get_option('libdir') / 'pkgconfig'
way_up = []
foreach _ : pkgconfig_dir.split('/')
  way_up += '..'
endforeach
configure_file(
  input: 'hipc.pc.in',
  output: 'hipc.pc',
  install_dir: pkgconfig_dir,
  configuration: {
    'prefix': pkgconfig_dir.startswith('/') ? get_option('prefix') : '${pcfiledir}' / '/'.join(way_up),
    'libdir': '${prefix}' / get_option('libdir'),
    'includedir': '${prefix}' / get_option('includedir'),
    'version': meson.project_version(),
  })

summary({
  'CUDA': nvcc.found() ? 'sm_' + ', sm_'.join(cuda_archs) : false,
  'HIP': hipcc.found() ? ', '.join(hip_archs) : false,
}, section: 'GPU modules', bool_yn: true)
