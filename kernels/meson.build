# Meson knows no HIP, and before 1.4 no headers of CUDA, so both compilers are driven through custom targets.

cpu_sources = files(
  'cpu/backend.c',
  'cpu/pool.c',
)

portable_sources = files(
  'gpu/adjacent.cu',
  'gpu/gather.cu',
  'gpu/gather_values.cu',
  'gpu/merge_sort.cu',
  'gpu/merge_sort_merge.cu',
  'gpu/module.cu',
  'gpu/radix_sort.cu',
  'gpu/radix_sort_long.cu',
  'gpu/radix_sort_permute.cu',
  'gpu/radix_sort_short.cu',
  'gpu/search.cu',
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
fs = import('fs')

subdir('cuda')
subdir('hip')
