if cudart.found()
  collectives = custom_target(input: 'collectives.cu', output: 'collectives.o', depfile: 'collectives.d',
    command: [nvcc, gpu_args, nvcc_args, object_args])
  bench_programs += executable('bench-device', collectives, link_language: 'cpp', dependencies: cudart, build_by_default: false)
endif
