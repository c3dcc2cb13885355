windows = executable('windows', 'windows.c', dependencies: hipc_dep)
alias_target('demo', windows, modules)

# Each checks its own result.
examples = [
  'adjacent',
  'gather',
  'partition',
  'reduce',
  'run_length',
  'scan',
  'search',
  'select',
  'spmv',
]
foreach name : examples
  test('example ' + name, executable(name, name + '.c', dependencies: [hipc_dep, libm]), depends: modules, suite: 'examples')
endforeach
