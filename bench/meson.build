# Not built by default, since CUB takes minutes to compile: meson compile -C BUILD bench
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
  'sort_jobs.cpp',
  'trial.cpp',
)
bench_cuda_sources = files(
  'cuda/cub_fold.cu',
  'cuda/cub_other.cu',
  'cuda/cub_runs.cu',
  'cuda/cub_segmented.cu',
  'cuda/cub_select.cu',
  'cuda/cub_sort.cu',
  'cuda/cub_topk.cu',
  'cuda/cusparse_product.cu',
  'cuda/machine.cu',
)

bench_dependencies = [hipc_dep]
bench_args = []
if nvcc.found()
  toolkit = fs.parent(fs.parent(nvcc.full_path()))
  cudart = cc.find_library('cudart_static', dirs: [toolkit / 'lib64', toolkit / 'lib', '/usr/local/cuda/lib64'],
    required: false)
  if cudart.found()
    bench_dependencies += [cudart, threads, libdl, cc.find_library('rt', required: false)]
    bench_args += '-DBENCH_CUDA'
    foreach source : bench_cuda_sources
      object = fs.stem(source) + '.o'
      bench_sources += custom_target('bench-' + object, input: source, output: object, depfile: object + '.d',
        command: [nvcc, gpu_args, nvcc_args, object_args])
    endforeach
  else
    warning('The benchmark will not time CUB: libcudart_static.a is not in', toolkit)
  endif
endif

hipc_bench = executable('hipc-bench', bench_sources,
  cpp_args: bench_args,
  dependencies: bench_dependencies,
  build_by_default: false)
alias_target('bench', hipc_bench, modules)
