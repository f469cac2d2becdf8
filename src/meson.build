headers = include_directories('.')
libraries = [
  dependency('libsodium', static: static),
  dependency('yaml-0.1', static: static),
  dependency('jansson', version: '>=2.13', static: static),
]
# Otherwise it is loaded only when needed: see record/digest.c.
openssl = dependency('libcrypto', version: '>=3', static: static)
libraries += static ? openssl : openssl.partial_dependency(compile_args: true, includes: true)

core_sources = files(
  'base/buffer.c',
  'base/channel.c',
  'base/clock.c',
  'base/error.c',
  'base/files.c',
  'base/memory.c',
  'base/path.c',
  'base/places.c',
  'base/say.c',
  'base/text.c',
  'base/tree.c',
  'base/units.c',
  'config/field.c',
  'config/flags.c',
  'config/yaml.c',
  'policy/environment.c',
  'policy/policy.c',
  'record/digest.c',
  'record/json.c',
  'record/key.c',
  'record/merkle.c',
  'record/reader.c',
  'record/scrub.c',
  'record/seal.c',
  'record/state.c',
  'record/verify.c',
  'record/writer.c',
  'jail/cgroup.c',
  'jail/handover.c',
  'jail/host.c',
  'jail/identity.c',
  'jail/landlock.c',
  'jail/mount_table.c',
  'jail/network.c',
  'jail/rootfs.c',
  'jail/scope.c',
  'jail/seccomp.c',
  'jail/share.c',
  'jail/spread.c',
  'jail/stage.c',
  'jail/syscalls.c',
  'jail/view.c',
  'workspace/apply.c',
  'workspace/change.c',
  'workspace/copy.c',
  'workspace/git.c',
  'workspace/held.c',
  'workspace/hunks.c',
  'workspace/inventory.c',
  'workspace/kept.c',
  'workspace/layer.c',
  'workspace/mount.c',
  'workspace/patch.c',
  'workspace/scan.c',
  'supervisor/builder.c',
  'supervisor/controls.c',
  'supervisor/disk.c',
  'supervisor/events.c',
  'supervisor/furnish.c',
  'supervisor/harvest.c',
  'supervisor/launch.c',
  'supervisor/meter.c',
  'supervisor/notices.c',
  'supervisor/orders.c',
  'supervisor/outcome.c',
  'supervisor/processes.c',
  'supervisor/relay.c',
  'supervisor/run.c',
  'supervisor/setup.c',
  'supervisor/sweep.c',
  'supervisor/terminal.c',
  'supervisor/tools.c',
  'supervisor/watch.c',
)
# Compiled against the libraries but not tied to them, so that cloche-init links with libc alone.
library_headers = []
foreach library : libraries
  library_headers += library.partial_dependency(compile_args: true, includes: true)
endforeach
core_library = static_library('core', core_sources, dependencies: library_headers)
core = declare_dependency(
  include_directories: headers,
  link_with: core_library,
  link_args: defers_cpuid ? ['-Wl,--wrap=OPENSSL_cpuid_setup'] : [],
  dependencies: libraries,
)

cli_sources = files(
  'cli/ask.c',
  'cli/changes.c',
  'cli/command.c',
  'cli/doctor.c',
  'cli/main.c',
  'cli/remove.c',
  'cli/run.c',
  'cli/show.c',
  'cli/verify.c',
)
init_sources = files(
  'init/main.c',
  'init/rename.c',
  'init/start.c',
)
