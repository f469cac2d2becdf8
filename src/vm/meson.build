link_sources = files('blueprint.c', 'link.c', 'stream.c', 'tunnel.c')
core_sources += link_sources + files(
  '../supervisor/machine_orders.c',
  'command.c',
  'initramfs.c',
  'kernel.c',
  'machine.c',
  'unpack.c',
)
driver_sources = files('../driver/main.c', '../driver/proxy.c', '../driver/qemu.c')
guest_sources = files(
  '../guest/boot.c',
  '../guest/cell.c',
  '../guest/command.c',
  '../guest/files.c',
  '../guest/main.c',
)
# What the guest's program needs of the core library.
guest_core_sources = link_sources + files(
  '../base/buffer.c',
  '../base/channel.c',
  '../base/clock.c',
  '../base/error.c',
  '../base/files.c',
  '../base/memory.c',
  '../base/path.c',
  '../base/places.c',
  '../base/text.c',
  '../base/tree.c',
  '../base/variables.c',
  '../jail/handover.c',
  '../jail/identity.c',
  '../jail/landlock.c',
  '../jail/netlink.c',
  '../jail/seccomp.c',
  '../jail/syscalls.c',
  '../net/address.c',
)
