add_languages('cpp', native: false)
cpp = meson.get_compiler('cpp').cmd_array()

# The sanitizer stands in for a GPU's fault on a misaligned access.
emulator_args = [
  '-x', 'c++', '-O1', '-fPIC', '-fvisibility=hidden', '-fno-strict-aliasing', '-ffp-contract=off',
  '-fsanitize=alignment', '-fno-sanitize-recover=all', '-Wno-unknown-pragmas', '-I' + meson.current_source_dir(),
]
emulator_sources = files(
  'fibers.cpp',
  'runtime.cpp',
  'streams.cpp',
  'vendor_sort.cpp',
)
emulator_objects = {}
foreach lanes : ['32', '64']
  objects = []
  foreach source : emulator_sources + gpu_sources + stream_state_source
    object = '@0@-@1@-@2@.o'.format(lanes, fs.name(fs.parent(source)), fs.stem(source))
    objects += custom_target('emulator-' + object, input: source, output: object, depfile: object + '.d',
      command: [cpp, gpu_args, gpu_warnings, emulator_args, '-DEMULATED_WARP=' + lanes, object_args])
  endforeach
  emulator_objects += {lanes: objects}
endforeach

emulator_map = files('emulator.map')
link_emulator = [cpp, '-shared', '-fsanitize=alignment', '-Wl,-z,defs',
  '-Wl,--version-script=' + meson.current_source_dir() / 'emulator.map', '@INPUT@', '-o', '@OUTPUT@']
emulator = custom_target('emulator', input: emulator_objects['64'], output: 'hip.so', depend_files: emulator_map,
  command: link_emulator, build_by_default: true)
emulator_dir = meson.current_build_dir()
subdir('lanes32')
