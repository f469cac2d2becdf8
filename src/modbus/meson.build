# Dynamic, as libmodbus is under the LGPL. A sandbox sees the host's /usr.
modbus_program = executable(
  'cloche-modbus',
  files('bridge.c', 'command.c', 'main.c', 'registers.c', 'request.c', '../sim/line.c'),
  include_directories: headers,
  link_with: core_library,
  dependencies: [dependency('libmodbus', version: '>=3.1.6'), cc.find_library('m')],
  install: true,
  install_dir: helper_folder,
)
# Copied beside the other programs too, so that a build runs in place.
custom_target(
  'cloche-modbus-in-place',
  input: modbus_program,
  output: 'copied',
  capture: true,
  command: ['cp', '-f', '@INPUT@', meson.project_build_root()],
  build_by_default: true,
)
