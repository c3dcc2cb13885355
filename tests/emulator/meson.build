add_languages('cpp', native: false)
cpp = meson.get_compiler('cpp').cmd_array()

# The sanitizer stands in for a GPU's fault on a misaligned access.
emulator_args = [
  '-x', 'c++', '-O1', '-fPIC', '-fvisibility=hidden', '-fno-strict-aliasing', '-ffp-contract=off', '-DEMULATED_WARP=64',
  '-fsanitize=alignment', '-fno-sanitize-recover=all', '-Wno-unknown-pragmas', '-I' + meson.current_source_dir(),
]
emulator_sources = files(
  'fibers.cpp',
  'radix_sort_vendor.cpp',
  'runtime.cpp',
)
emulator_objects = []
foreach source : emulator_sources + portable_sources
  object = fs.name(source) + '.o'
  emulator_objects += custom_target('emulator-' + object, input: source, output: object, depfile: object + '.d',
    command: [cpp, gpu_args, gpu_warnings, emulator_args, object_args])
endforeach

emulator = custom_target('emulator', input: emulator_objects, output: 'hip.so', depend_files: module_map,
  command: [cpp, '-shared', '-fsanitize=alignment', '-Wl,' + ','.join(module_link_args), '@INPUT@', '-o', '@OUTPUT@'],
  build_by_default: true)

test('running_out on the emulator', running_out, args: '--target=hip', depends: emulator,
  env: {'HIPC_MODULE_PATH': meson.current_build_dir()}, suite: 'emulator', timeout: 900)
foreach suite : suites
  test(suite + ' on the emulator', hipc_test, args: ['--target=hip', suite], depends: emulator,
    env: {'HIPC_MODULE_PATH': meson.current_build_dir()}, suite: 'emulator', timeout: 900)
endforeach
