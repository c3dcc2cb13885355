cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif

suite_sources = files(
  'api/bad_calls.c',
  'api/context.c',
  'api/each_kernel.c',
  'api/early_launch.c',
  'api/one_launch.c',
  'api/plan.c',
  'api/properties.c',
  'api/scale.c',
  'api/stream_state.c',
  'api/streams.c',
  'primitives/adjacent.c',
  'primitives/batch_copy.c',
  'primitives/cpu.c',
  'primitives/cub_options.c',
  'primitives/fp8.c',
  'primitives/gather.c',
  'primitives/gather_values.c',
  'primitives/histogram.c',
  'primitives/masks.c',
  'primitives/merge_sort.c',
  'primitives/partition.c',
  'primitives/products.c',
  'primitives/quantile.c',
  'primitives/radix_sort.c',
  'primitives/radix_sort_large.c',
  'primitives/radix_sort_passes.c',
  'primitives/radix_sort_scratch.c',
  'primitives/radix_sort_segmented.c',
  'primitives/radix_sort_small.c',
  'primitives/reduce.c',
  'primitives/reduce_by_key.c',
  'primitives/reduce_inputs.c',
  'primitives/reduce_segmented.c',
  'primitives/run_length.c',
  'primitives/sample.c',
  'primitives/scan.c',
  'primitives/scan_axis.c',
  'primitives/scan_floats.c',
  'primitives/scan_segmented.c',
  'primitives/scatter_reduce.c',
  'primitives/search.c',
  'primitives/select.c',
  'primitives/select_first.c',
  'primitives/spmv.c',
  'primitives/topk.c',
  'primitives/unique.c',
  'process/busy_gpu.c',
  'process/driver_contexts.c',
  'process/host_program.c',
)
harness_sources = files(
  'harness/arrays.c',
  'harness/data.c',
  'harness/data_segments.c',
  'harness/entry_case.c',
  'harness/entry_points.c',
  'harness/entry_points_plans.c',
  'harness/entry_shapes.c',
  'harness/graph.c',
  'harness/harness.c',
  'harness/kernels.c',
  'harness/main.c',
  'harness/series.c',
  'harness/streams.c',
  'primitives/radix_sort_check.c',
)
suites = []
foreach source : suite_sources
  suites += fs.stem(source)
endforeach

hipc_test = executable('hipc-test', harness_sources, suite_sources,
  dependencies: [hipc_dep, cmocka, threads, libm, libdl],
  override_options: 'optimization=1')

# The tests of billions of items want a device to themselves, so they run apart: hipc-test --huge.
foreach suite : suites
  test(suite, hipc_test, args: suite, depends: modules, suite: 'harness', timeout: 900)
endforeach

test('sorts on one thread', hipc_test, args: ['--target=cpu', 'radix_sort', 'cpu'], env: {'HIPC_TEST_THREADS': '1'},
  suite: 'harness', timeout: 900)
test('sorts without AVX-512', hipc_test, args: ['--target=cpu', 'radix_sort', 'topk', 'quantile'], env: {'HIPC_FEATURE_MASK': '0x1f'},
  suite: 'harness', timeout: 900)

# No refusal may first try for the memory that a wild size asks for. A sanitizer's own would not fit.
if get_option('b_sanitize') == 'none'
  test('bad_calls in 256 MB', find_program('sh'), env: {'HIPC_TEST_THREADS': '2'}, suite: 'harness',
    args: ['-c', 'ulimit -v 262144 && exec "$0" --target=cpu bad_calls', hipc_test])
endif

# These take over the whole process. The first holds the library's own objects, to stand between them and libc.
running_out = executable('hipc-test-running-out', 'process/running_out.c',
  objects: [libhipc.extract_all_objects(recursive: false), hipc_test.extract_objects(harness_sources)],
  include_directories: public_include,
  link_args: '-Wl,--wrap=' + ',--wrap='.join(['malloc', 'calloc', 'posix_memalign', 'free', 'tsearch', 'pthread_create']),
  export_dynamic: true,
  dependencies: [cmocka, threads, libm, libdl])
test('running_out', running_out, env: {'HIPC_MODULE_PATH': meson.project_build_root() / 'src/hipc'}, depends: modules,
  suite: 'harness', timeout: 900)

unloading = executable('hipc-test-unloading', 'process/unloading.c', include_directories: public_include,
  dependencies: libdl)
test('unloading', unloading, args: libhipc, depends: modules, suite: 'product', timeout: 120)

if cc.get_id() == 'gcc'
  cores = executable('hipc-test-cores', 'process/cores.c', '../kernels/cpu/core/cores.c',
    include_directories: kernel_include, dependencies: [hipc_dep, cmocka, threads, libdl, dependency('openmp')])
  foreach bind : ['false', 'true']
    test('cores with OMP_PROC_BIND=' + bind, cores, env: {'OMP_PROC_BIND': bind, 'OMP_PLACES': 'threads'},
      suite: 'product')
  endforeach
endif

if cc.get_id() == 'clang' and '-fsanitize=fuzzer-no-link' in get_option('c_args')
  executable('hipc-fuzz', 'process/fuzz.c', 'harness/entry_points.c', 'harness/entry_points_plans.c',
    objects: libhipc.extract_all_objects(recursive: false),
    include_directories: public_include,
    link_args: '-fsanitize=fuzzer',
    dependencies: [threads, libm, libdl])
endif

test('abi', find_program('abi.sh'), args: [libhipc, files('../include/hipc.h'), modules], suite: 'product')
test('archs', find_program('archs.sh'), args: files('../kernels/gpu/arch/cuda/archs.sh'), suite: 'product')
test('loader', find_program('loader.sh'), args: [hipc_info, modules], suite: 'product', timeout: 120)
if hipcc.found()
  test('hip_runtime_mock', find_program('hip_runtime_mock.sh'), args: [hipc_info, modules[-1]], suite: 'product')
endif
test('demo', find_program('demo.sh'), args: windows, depends: modules, suite: 'product', timeout: 120)
test('install', find_program('install.sh'), args: [meson.project_build_root(), meson.project_source_root()],
  depends: [hipc_info, modules], suite: 'product', timeout: 120)

subdir('device')
subdir('overlay')

if get_option('emulator')
  test('running_out on the emulator', running_out, args: '--target=hip', depends: emulator,
    env: {'HIPC_MODULE_PATH': emulator_dir}, suite: 'emulator', timeout: 900)
  foreach suite : suites
    # That bound is for real GPUs, and none has AMD's tiles with 227 KB.
    if suite != 'radix_sort_scratch'
      test(suite + ' on the emulator', hipc_test, args: ['--target=hip', suite], depends: emulator,
        env: {'HIPC_MODULE_PATH': emulator_dir}, suite: 'emulator', timeout: 900)
    endif
  endforeach

  # The sort on every kind of GPU, each with cases of its own. The masks are those of kernels/feature_mask.h.
  sorts = ['radix_sort', 'radix_sort_large', 'radix_sort_passes', 'radix_sort_segmented', 'radix_sort_small']
  emulated_gpus = [
    # lanes, name, mask, suites
    [64, '99 KB', '0x13', sorts],
    [64, '64 KB', '0x11', sorts + 'radix_sort_scratch'],
    [32, '227 KB', '0x1f', sorts + ['properties', 'radix_sort_scratch']],
    [32, '99 KB', '0x13', sorts + 'radix_sort_scratch'],
    [32, '64 KB', '0x11', sorts],
    [64, '64 KB and small policies', '0x01', 'radix_sort_large'],
    [32, '227 KB and small policies', '0x0f', 'radix_sort_large'],
  ]
  seed = 0
  foreach gpu : emulated_gpus
    seed += 1
    test('sorts on @0@ lanes with @1@'.format(gpu[0], gpu[1]), hipc_test,
      args: ['--target=hip', '--seed=@0@'.format(seed), gpu[3]], depends: [emulator, emulator_32],
      env: {'HIPC_MODULE_PATH': gpu[0] == 64 ? emulator_dir : emulator_32_dir, 'HIPC_FEATURE_MASK': gpu[2]},
      suite: 'emulator', timeout: 900)
  endforeach
  # The other primitives once more, since 32 lanes have NVIDIA's tiles and 64 AMD's.
  foreach source : suite_sources
    suite = fs.stem(source)
    if fs.name(fs.parent(source)) == 'primitives' and suite != 'cpu' and not suite.startswith('radix_sort')
      test(suite + ' on 32 lanes', hipc_test, args: ['--target=hip', suite], depends: emulator_32,
        env: {'HIPC_MODULE_PATH': emulator_32_dir}, suite: 'emulator', timeout: 900)
    endif
  endforeach
  test('sorts on the emulator without the tuned kernels', hipc_test, args: ['--target=hip-vendor', sorts, 'merge_sort'],
    depends: emulator, env: {'HIPC_MODULE_PATH': emulator_dir}, suite: 'emulator', timeout: 900)
endif
