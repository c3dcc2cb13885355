# Not built by default, since the baselines take minutes to compile: meson compile -C BUILD bench
# They are CUB's if there is a CUDA module, else rocPRIM's if there is a HIP one.
if not add_languages('cpp', native: false, required: false)
  message('No benchmark: it needs a C++ compiler')
  subdir_done()
endif

bench_sources = files(
  'cases.cpp',
  'fold_jobs.cpp',
  'main.cpp',
  'move_jobs.cpp',
  'options.cpp',
  'plain_machine.cpp',
  'sort_cases.cpp',
  'sort_jobs.cpp',
  'trial.cpp',
)
bench_cuda_sources = files(
  'cuda/cub_fold.cu',
  'cuda/cub_other.cu',
  'cuda/cub_runs.cu',
  'cuda/cub_segmented.cu',
  'cuda/cub_segmented_sort.cu',
  'cuda/cub_select.cu',
  'cuda/cub_sort.cu',
  'cuda/cub_topk.cu',
  'cuda/cusparse_product.cu',
  'gpu_machine.cu',
)
bench_hip_sources = files('gpu_machine.cu', 'hip/rocprim_sort.cu', 'hip/rocprim_streaming.cu')

bench_dependencies = [hipc_dep]
bench_args = []
bench_programs = [executable('hipc-cliffs', 'cliffs.cpp', dependencies: hipc_dep, build_by_default: false)]
if cudart.found()
  bench_dependencies += cudart
  bench_args += '-DBASELINE_BACKEND=HIPC_BACKEND_CUDA'
  foreach source : bench_cuda_sources
    object = fs.stem(source) + '.o'
    bench_sources += custom_target('bench-' + object, input: source, output: object, depfile: object + '.d',
      command: [nvcc, gpu_args, baseline_nvcc_args, object_args])
  endforeach
  launch_cost = custom_target(input: 'launch_cost.cu', output: 'launch_cost.o', depfile: 'launch_cost.d',
    command: [nvcc, gpu_args, nvcc_args, object_args])
  bench_programs += executable('launch-cost', launch_cost, link_language: 'cpp', dependencies: bench_dependencies,
    build_by_default: false)
  drop_in_cost = custom_target(input: 'drop_in_cost.cu', output: 'drop_in_cost.o', depfile: 'drop_in_cost.d',
    command: [nvcc, '-I' + meson.project_source_root() / 'include/hipc/overlay', gpu_args, baseline_nvcc_args, object_args])
  bench_programs += executable('drop-in-cost', drop_in_cost, link_language: 'cpp', dependencies: bench_dependencies,
    build_by_default: false)
elif hipcc.found()
  bench_dependencies += cc.find_library('amdhip64', dirs: fs.parent(fs.parent(hipcc.full_path())) / 'lib')
  bench_args += '-DBASELINE_BACKEND=HIPC_BACKEND_HIP'
  foreach source : bench_hip_sources
    object = fs.stem(source) + '.o'
    bench_sources += custom_target('bench-' + object, input: source, output: object, depfile: object + '.d', env: hipcc_env,
      command: [hipcc, offload_args, gpu_args, gpu_warnings, hip_module_args, object_args])
  endforeach
endif

subdir('device')

hipc_bench = executable('hipc-bench', bench_sources,
  cpp_args: bench_args,
  dependencies: bench_dependencies,
  build_by_default: false)
alias_target('bench', hipc_bench, bench_programs, modules)
