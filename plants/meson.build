plant_folder = get_option('datadir') / 'cloche' / 'plants'
build_python = find_program('python3', native: true) # Meson's own, if there is no other
fmi_platforms = {
  'fmi2': cc.sizeof('void *') == 8 ? 'linux64' : 'linux32',
  'fmi3': fmi_architecture + '-linux',
}
# Other tools load the plants too, so they are never sanitized. They hold no path of the build's, and
# fuse no multiplication, which would round otherwise on some processors.
plant_options = {
  'gnu_symbol_visibility': 'hidden',
  'c_args': [
    '-ffp-contract=off',
    '-fno-math-errno',
    '-fno-sanitize=all',
    '-g0',
    '-Wno-missing-prototypes',
    '-Wno-unused-parameter',
  ],
}
plant_instance = static_library('instance', 'instance.c', pic: true, kwargs: plant_options)

foreach name, version : {'tanks': 'fmi2', 'following': 'fmi3'}
  variables = custom_target(
    name + '-variables',
    input: ['describe.py', name + '.xml'],
    output: name + '_variables.h',
    command: [build_python, '@INPUT@', '@OUTPUT@'],
  )
  binary = shared_module(
    name,
    [name + '.c', version + '.c', variables],
    name_prefix: '',
    kwargs: plant_options,
    link_with: plant_instance,
    link_args: ['-fno-sanitize=all', '-s'],
    dependencies: cc.find_library('m'),
  )
  custom_target(
    name + '-fmu',
    input: ['pack.py', name + '.xml', binary],
    output: name + '.fmu',
    command: [build_python, '@INPUT0@', '@OUTPUT@', '@INPUT1@', '@INPUT2@', fmi_platforms[version]],
    build_by_default: true,
    install: true,
    install_dir: plant_folder,
  )
endforeach

configure_file(
  input: 'gymnasium_plant.py',
  output: 'gymnasium_plant.py',
  copy: true,
  install_dir: plant_folder,
)
