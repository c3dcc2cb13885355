project('windows', 'c')

executable('windows', '../windows.c', dependencies: dependency('hipc', version: '>=1.0'))
