nvcc = find_program('nvcc', dirs: '/usr/local/cuda/bin', required: wants_cuda)
if nvcc.found()
  nvcc_release = run_command(nvcc, '--version', check: true).stdout().split('release ')[1].split(',')[0]
  if not wants_cuda.require(nvcc_release.version_compare('>=12.4'),
      error_message: 'it needs CUDA 12.4 or newer, and nvcc is ' + nvcc_release).allowed()
    message('No CUDA module: it needs CUDA 12.4 or newer, and nvcc is', nvcc_release)
    nvcc = find_program('', required: false)
  endif
endif

cudart = dependency('', required: false)
if not nvcc.found()
  subdir_done()
endif

usual_archs = nvcc_release.version_compare('>=12.8') ? '80,90,100,120' : '80,90'
default_archs = get_option('python') ? 'native' : usual_archs
cuda_archs = run_command('archs.sh', nvcc, meson.global_build_root() / 'meson-logs/meson-log.txt',
  ','.join(get_option('nvidia_archs')), default_archs, check: true).stdout().split()

# What the benchmark needs too.
nvcc_args = ['-O3', '-DCCCL_DISABLE_NVTX', '-Xcompiler=' + ','.join(gpu_warnings)]
nvcc_args += nvcc_release.version_compare('>=12.8') ? '--compress-mode=size' : '-Xfatbin=-compress-all'
nvcc_args += get_option('werror') ? ['-Werror=all-warnings'] : []
newest = 0
foreach arch : cuda_archs
  nvcc_args += '-gencode=arch=compute_@0@,code=sm_@0@'.format(arch)
  newest = arch.to_int() > newest ? arch.to_int() : newest
endforeach
nvcc_args += '-gencode=arch=compute_@0@,code=compute_@0@'.format(newest)

cccl_args = {}
foreach option : ['cccl_dir', 'baseline_cccl_dir']
  cccl_dir = get_option(option) != '' ? get_option(option) : get_option('cccl_dir')
  includes = []
  if cccl_dir != ''
    cccl_found = false
    foreach folder : ['cub', 'thrust', 'libcudacxx/include', 'include', 'include/cccl', '.']
      includes += fs.is_dir(cccl_dir / folder) ? ['-I' + cccl_dir / folder] : []
      cccl_found = cccl_found or fs.is_file(cccl_dir / folder / 'cub/version.cuh')
    endforeach
    assert(cccl_found and fs.is_absolute(cccl_dir), option + ' must be the absolute path of a CCCL checkout or install')
  endif
  cccl_args += {option: includes}
endforeach
# The baselines also build with the toolkit's CCCL, so they use names that a newer one deprecates.
baseline_nvcc_args = nvcc_args + cccl_args['baseline_cccl_dir'] + ['-DCCCL_IGNORE_DEPRECATED_API']
nvcc_args += cccl_args['cccl_dir']

# For the programs that call CUDA themselves.
toolkit = fs.parent(fs.parent(nvcc.full_path()))
toolkit = fs.is_dir(toolkit / 'nvvm') ? toolkit : '/usr/local/cuda'
cudart_static = cc.find_library('cudart_static', dirs: [toolkit / 'lib64', toolkit / 'lib'], required: false)
if cudart_static.found()
  cudart = declare_dependency(compile_args: ['-isystem', toolkit / 'include'],
    dependencies: [cudart_static, threads, libdl, cc.find_library('rt', required: false)])
endif

cuda_sources = files('shim.cu', 'vendor_sort.cu')

# CUB gets a namespace of its own: kernels whose names merge with another library's silently fail to launch.
cuda_module_args = [
  '-Xcompiler=-fPIC,-fvisibility=hidden', '-DTHRUST_CUB_WRAPPED_NAMESPACE=hipc_vendor',
  '-I' + meson.current_source_dir(),
]
cuda_objects = []
foreach source : cuda_sources + gpu_sources + stream_state_source
  object = '@0@-@1@.o'.format(fs.name(fs.parent(source)), fs.stem(source))
  cuda_objects += custom_target('cuda-' + object, input: source, output: object, depfile: object + '.d',
    command: [nvcc, gpu_args, nvcc_args, cuda_module_args, object_args])
endforeach
