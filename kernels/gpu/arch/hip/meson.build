hipcc = find_program('hipcc', dirs: '/opt/rocm/bin', required: wants_hip)
hip_archs = get_option('hip_archs')
if not hipcc.found()
  subdir_done()
endif

# Where it finds nvcc and no AMD GPU, hipcc would otherwise compile for NVIDIA.
hipcc_env = {'HIP_PLATFORM': 'amd'}

# Preprocessing shows whether hipcc finds the headers, and whether it and rocPRIM know a target.
probe = ['-x', 'hip', '-std=c++17', '-E', '-include', 'rocprim/intrinsics/atomic.hpp', '/dev/null', '-o', '-']

if hip_archs == ['native'] or (hip_archs == [] and get_option('python'))
  hip_archs = []
  enumerator = find_program('rocm_agent_enumerator', dirs: '/opt/rocm/bin', required: false)
  if enumerator.found() and fs.exists('/dev/kfd')
    foreach arch : run_command(enumerator, check: false).stdout().split()
      hip_archs += arch == 'gfx000' or arch in hip_archs ? [] : [arch]
    endforeach
  endif
endif
if hip_archs == []
  hip_archs = ['gfx90a', 'gfx1030']
  foreach arch : ['gfx942', 'gfx950', 'gfx1100', 'gfx1101', 'gfx1200', 'gfx1201']
    known = run_command(hipcc, '--offload-arch=' + arch, probe, env: hipcc_env, capture: false, check: false)
    hip_archs += known.returncode() == 0 ? [arch] : []
  endforeach
endif

offload_args = []
foreach arch : hip_archs
  offload_args += '--offload-arch=' + arch
endforeach

rocprim = run_command(hipcc, offload_args[0], probe, env: hipcc_env, capture: false, check: false)
if not wants_hip.require(rocprim.returncode() == 0,
    error_message: 'hipcc cannot find rocPRIM or the HIP runtime\'s headers, or they do not know this GPU:\n' + rocprim.stderr()).allowed()
  message('No HIP module: hipcc cannot find rocPRIM or the HIP runtime\'s headers, or they do not know', hip_archs[0])
  hipcc = find_program('', required: false)
  subdir_done()
endif

# In a header, since hipcc passes its arguments through a shell, which would drop the quotes.
configure_file(output: 'built_architectures.h', configuration: {'BUILT_ARCHITECTURES': '"@0@"'.format(','.join(hip_archs))})

# Rows for kernels/gpu/sort/sample_sort/shapes.cuh, with the least most_overwriting that it has.
tried_policies = []
foreach row : get_option('hip_sort_policies')
  assert(row.split(':').length() == 5, 'a row of hip_sort_policies has five numbers, as in 8:4:8:11:7900')
  tried_policies += '{64 << 10, @0@, 1 << 26},'.format(row.replace(':', ', '))
endforeach
configure_file(input: 'tried_policies.h.in', output: 'tried_policies.h', configuration: {'rows': ' '.join(tried_policies)})

hip_sources = files('shim.cu', 'vendor_sort.cu')

# A call would put the kernel's parameters in scratch memory. Older releases pass these flags, and refuse them twice.
inline_all = ['-mllvm', '-amdgpu-early-inline-all=true', '-mllvm', '-amdgpu-function-calls=false']
driver_output = run_command(hipcc, offload_args[0], '-###', probe, env: hipcc_env, check: true).stderr()
if inline_all[-1] in driver_output
  inline_all = []
endif

# Where a loop and a branch end together, LLVM wakes their lanes in one step. LLVM 21 may put a register's reload
# before that step, where no lane is awake: tests/hip_lost_reloads.py looks for that.
wake_after_each_loop = ['-mllvm', '-amdgpu-remove-redundant-endcf=false']

# In these sorts LLVM hoists more out of loops than the registers hold. Moving it back is tested from LLVM 21 on.
short_of_registers = ['sort-small.o', 'sample_sort-sample_sort.o']
llvm_major = driver_output.split('clang version ')[1].split('.')[0].to_int()
sink_into_loops = llvm_major >= 21 ? ['-mllvm', '-sink-insts-to-avoid-spills'] : []

# A loop that is not unrolled as asked is only slower.
hip_module_args = [
  '-Wno-pass-failed', inline_all, wake_after_each_loop,
  '-x', 'hip', '-O3', '-fPIC', '-fvisibility=hidden', '-I' + meson.current_source_dir(), '-I' + meson.current_build_dir(),
]
hip_objects = []
foreach source : hip_sources + gpu_sources
  object = '@0@-@1@.o'.format(fs.name(fs.parent(source)), fs.stem(source))
  hip_objects += custom_target('hip-' + object, input: source, output: object, depfile: object + '.d', env: hipcc_env,
    command: [hipcc, offload_args, gpu_args, gpu_warnings, hip_module_args,
      object in short_of_registers ? sink_into_loops : [], object_args])
endforeach
