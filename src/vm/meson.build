core_sources += files(
  '../supervisor/machine_orders.c',
  'blueprint.c',
  'command.c',
  'initramfs.c',
  'kernel.c',
  'machine.c',
)
