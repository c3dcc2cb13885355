# Meson knows no HIP, and before 1.4 no headers of CUDA, so both compilers are driven through custom targets.

cpu_sources = files(
  'cpu/adjacent.c',
  'cpu/backend.c',
  'cpu/backend_codes.c',
  'cpu/backend_compact.c',
  'cpu/backend_convert.c',
  'cpu/backend_fold.c',
  'cpu/backend_fold_kernels.c',
  'cpu/backend_marks.c',
  'cpu/backend_move.c',
  'cpu/backend_sort.c',
  'cpu/backend_sort_cells.c',
  'cpu/backend_sort_common.c',
  'cpu/backend_sort_leaf.c',
  'cpu/backend_sort_split.c',
  'cpu/backend_spans.c',
  'cpu/backend_team.c',
  'cpu/gather.c',
  'cpu/histogram.c',
  'cpu/histogram_bins.c',
  'cpu/merge_sort.c',
  'cpu/merge_sort_merge.c',
  'cpu/merge_sort_rows.c',
  'cpu/partition.c',
  'cpu/pool.c',
  'cpu/radix_sort.c',
  'cpu/reduce.c',
  'cpu/run_length.c',
  'cpu/scan.c',
  'cpu/search.c',
  'cpu/select.c',
  'cpu/spmv.c',
  'cpu/topk.c',
)

portable_sources = files(
  'gpu/adjacent.cu',
  'gpu/gather.cu',
  'gpu/gather_values.cu',
  'gpu/histogram.cu',
  'gpu/histogram_split.cu',
  'gpu/merge_sort.cu',
  'gpu/merge_sort_merge.cu',
  'gpu/module.cu',
  'gpu/partition.cu',
  'gpu/radix_sort.cu',
  'gpu/radix_sort_gathering.cu',
  'gpu/radix_sort_long.cu',
  'gpu/radix_sort_permute.cu',
  'gpu/radix_sort_short.cu',
  'gpu/reduce.cu',
  'gpu/reduce_by_key.cu',
  'gpu/reduce_segmented.cu',
  'gpu/run_length.cu',
  'gpu/scan.cu',
  'gpu/scan_segmented.cu',
  'gpu/search.cu',
  'gpu/select.cu',
  'gpu/spmv.cu',
  'gpu/topk.cu',
  'gpu/topk_large.cu',
  'gpu/topk_pyramid.cu',
)

module_map = files('gpu/module.map')
module_link_args = ['-z', 'defs', '--version-script=' + meson.current_source_dir() / 'gpu/module.map']
gpu_warnings = ['-Wall', '-Wextra'] + (get_option('werror') ? ['-Werror'] : [])
gpu_args = [
  '-std=c++17', version_arg,
  '-I' + meson.project_source_root() / 'include',
  '-I' + meson.current_source_dir(),
  '-I' + meson.current_source_dir() / 'gpu',
]
object_args = ['-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@']

subdir('cuda')
subdir('hip')
