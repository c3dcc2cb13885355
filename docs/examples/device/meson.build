# One source, for each GPU compiler there is. Without that vendor's GPU it skips itself.
if cudart.found()
  add_languages('cpp', native: false)
  object = custom_target(input: 'tile_offsets.cu', output: 'cuda.o', depfile: 'cuda.d',
    command: [nvcc, gpu_args, nvcc_args, object_args])
  program = executable('tile_offsets-cuda', object, link_language: 'cpp', dependencies: [hipc_dep, cudart])
  test('example device cuda', program, depends: modules, suite: 'examples')
endif

if hipcc.found()
  object = custom_target(input: 'tile_offsets.cu', output: 'hip.o', depfile: 'hip.d', env: hipcc_env,
    command: [hipcc, offload_args, gpu_args, gpu_warnings, '-x', 'hip', '-O3', object_args])
  library_dir = fs.parent(libhipc.full_path())
  program = custom_target(input: object, output: 'tile_offsets-hip', depends: libhipc, env: hipcc_env,
    command: [hipcc, offload_args, '@INPUT@', '-L' + library_dir, '-Wl,-rpath,' + library_dir, '-lhipc', '-o', '@OUTPUT@'],
    build_by_default: true)
  test('example device hip', find_program('env'), args: program, depends: modules, suite: 'examples')
endif
