# The modules are linked here so that the build tree has them where an install does: in hipc/ beside the library.
module_dir = library_dir / 'hipc'
modules = []

if nvcc.found()
  modules += custom_target('cuda.so', input: cuda_objects, output: 'cuda.so', depend_files: module_map,
    command: [nvcc, '-shared', '--cudart=static', '--no-device-link', '-Xlinker=' + ','.join(module_link_args),
      '@INPUT@', '-o', '@OUTPUT@'],
    install: true, install_dir: module_dir)
endif

if hipcc.found()
  modules += custom_target('hip.so', input: hip_objects, output: 'hip.so', depend_files: module_map, env: hipcc_env,
    command: [hipcc, offload_args, '-shared', '-Wl,' + ','.join(module_link_args), '@INPUT@', '-ldl', '-o', '@OUTPUT@'],
    install: true, install_dir: module_dir)
endif
