"""Build a sysroot and a Meson cross file, to compile for a foreign guest on the host."""

import os
from pathlib import Path

from . import debian, packages
from .arch import Arch

CROSS_FILE = """\
[constants]
triplet = '{cpu_family}-linux-gnu'
sysroot = '{sysroot}'

[binaries]
c = [triplet + '-gcc', '--sysroot=' + sysroot]
ar = triplet + '-ar'
strip = triplet + '-strip'
pkgconfig = 'pkg-config'

[properties]
sys_root = sysroot
pkg_config_libdir = [sysroot / 'usr/lib' / triplet / 'pkgconfig', sysroot / 'usr/share/pkgconfig']
needs_exe_wrapper = true

[host_machine]
system = 'linux'
cpu_family = '{cpu_family}'
cpu = '{cpu_family}'
endian = 'little'
"""


def build(arch: Arch, staged: Path, final: Path) -> None:
    """Write into `staged`, which the caller will rename to `final`."""
    root = staged / "sysroot"
    debian.bootstrap(arch, root, packages.SYSROOT, debian.EXTRACT_ONLY)
    for link in [path for path in root.rglob("*") if path.is_symlink()]:
        target = link.readlink()
        if target.is_absolute():  # would lead to the host's files
            link.unlink()
            link.symlink_to(os.path.relpath(root / target.relative_to("/"), link.parent))
    text = CROSS_FILE.format(cpu_family=arch.cpu_family, sysroot=final / "sysroot")
    (staged / "cross.ini").write_text(text)
