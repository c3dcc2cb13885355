cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif

suites = [
  'adjacent',
  'context',
  'cpu',
  'gather',
  'gather_values',
  'histogram',
  'merge_sort',
  'partition',
  'plan',
  'radix_sort',
  'radix_sort_large',
  'radix_sort_segmented',
  'radix_sort_small',
  'reduce',
  'reduce_by_key',
  'reduce_segmented',
  'run_length',
  'scan',
  'scan_segmented',
  'search',
  'select',
  'spmv',
  'topk',
]
test_sources = files(
  'data.c',
  'data_segments.c',
  'harness.c',
  'harness_arrays.c',
  'harness_graph.c',
  'main.c',
  'radix_sort_check.c',
)
foreach suite : suites
  test_sources += files(suite + '.c')
endforeach

hipc_test = executable('hipc-test', test_sources,
  dependencies: [hipc_dep, cmocka, threads, libm, libdl],
  override_options: 'optimization=1')

# The tests of billions of items want a device to themselves, so they run apart: hipc-test --huge.
foreach suite : suites
  test(suite, hipc_test, args: suite, depends: modules, suite: 'harness', timeout: 900)
endforeach

test('abi', find_program('abi.sh'), args: [libhipc, files('../include/hipc.h'), modules], suite: 'product')
test('loader', find_program('loader.sh'), args: [hipc_info, modules], suite: 'product', timeout: 120)
test('demo', find_program('demo.sh'), args: windows, depends: modules, suite: 'product', timeout: 120)
test('install', find_program('install.sh'), args: [meson.project_build_root(), meson.project_source_root()],
  depends: [hipc_info, modules], suite: 'product', timeout: 120)

if get_option('emulator')
  subdir('emulator')
endif
