# As FMI 3 names it.
fmi_architecture = {'arm': 'aarch32', 'ppc': 'ppc32'}.get(
  host_machine.cpu_family(),
  host_machine.cpu_family(),
)
fmu_sources = files(
  '../sim/line.c',
  'answers.c',
  'batch.c',
  'description.c',
  'library.c',
  'main.c',
  'model.c',
  'serve.c',
  'signals.c',
  'unpack.c',
)
fmu_program = executable(
  'cloche-fmu',
  fmu_sources,
  c_args: ['-DFMI_ARCHITECTURE="@0@"'.format(fmi_architecture)],
  include_directories: headers,
  link_with: core_library,
  dependencies: [
    dependency('libarchive'),
    dependency('expat'),
    dependency('jansson'),
    dependency('threads'),
    cc.find_library('dl', required: false),
    cc.find_library('m'),
  ],
  install: true,
  install_dir: helper_folder,
)
# Copied beside the other programs too, so that a build runs in place.
custom_target(
  'cloche-fmu-in-place',
  input: fmu_program,
  output: 'copied',
  capture: true,
  command: ['cp', '-f', '@INPUT@', meson.project_build_root()],
  build_by_default: true,
)
