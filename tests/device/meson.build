# The tests of <hipc/device.h> need nothing of the library. Without a GPU they are compiled, and skip themselves.
device_test_sources = files('folds.cu', 'main.cu', 'moves.cu', 'sorts.cu', 'threads.cu')
refusals = find_program('refusals.sh')

test('device host compiler', refusals, args: ['host', cc.cmd_array()], suite: 'device')

if cudart.found()
  objects = []
  foreach source : device_test_sources
    object = 'cuda-@0@.o'.format(fs.stem(source))
    objects += custom_target('device-' + object, input: source, output: object, depfile: object + '.d',
      command: [nvcc, gpu_args, nvcc_args, '--extended-lambda', object_args])
  endforeach
  program = executable('device-cuda', objects, link_language: 'cpp', dependencies: [cudart, cmocka])
  test('device cuda', program, suite: 'device', timeout: 120)
  test('device cuda refusals', refusals, args: ['gpu', nvcc.full_path()], suite: 'device', timeout: 300)
endif

if hipcc.found()
  # Always for warps of both sizes.
  device_offload_args = offload_args
  foreach arch : ['gfx90a', 'gfx1030']
    device_offload_args += arch in hip_archs ? [] : ['--offload-arch=' + arch]
  endforeach
  objects = []
  foreach source : device_test_sources
    object = 'hip-@0@.o'.format(fs.stem(source))
    objects += custom_target('device-' + object, input: source, output: object, depfile: object + '.d', env: hipcc_env,
      command: [hipcc, device_offload_args, gpu_args, gpu_warnings, '-x', 'hip', '-O1', object_args])
  endforeach
  program = custom_target('device-hip', input: objects, output: 'device-hip', env: hipcc_env, build_by_default: true,
    command: [hipcc, device_offload_args, '@INPUT@', '-lcmocka', '-o', '@OUTPUT@'])
  test('device hip', find_program('env'), args: program, suite: 'device', timeout: 120)
  test('device hip refusals', refusals, args: ['gpu', hipcc.full_path(), offload_args[0], '-x', 'hip'], env: hipcc_env,
    suite: 'device', timeout: 300)
endif
