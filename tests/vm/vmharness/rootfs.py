"""Build the guest's root disk.

A native guest is configured in a chroot. A foreign one is only extracted, and configures itself
in a first boot, so that the host needs no binfmt_misc handler.
"""

import shutil
import subprocess
from pathlib import Path

from . import debian, kernel, packages, qemu
from .arch import Arch
from .host import GUEST, HarnessError, run

FIRST_BOOT_SECONDS = 1200

COMMON = (
    "--skip=check/empty",
    "--dpkgopt=force-unsafe-io",
    *(f"--dpkgopt=path-exclude=/usr/share/{name}/*" for name in ("doc", "info", "locale", "man")),
)
NATIVE = ("--variant=essential", '--customize-hook=chroot "$1" /setup/configure')
FOREIGN = (
    *debian.EXTRACT_ONLY,
    "--include=?essential",
    '--extract-hook=cp "$1"/var/cache/apt/archives/*.deb "$1/setup"',
)


def build(arch: Arch, root: Path, image: Path) -> None:
    """Leave root.ext4, vmlinuz and initrd in `image`, using `root` as scratch space."""
    native = debian.is_native(arch)
    shutil.copytree(GUEST / "setup", root / "setup")
    merge_usr(arch, root)
    options = [*COMMON, *(NATIVE if native else FOREIGN), kernel.download_hook(arch)]
    debian.bootstrap(arch, root, packages.SYSTEM, options)
    kernel.install(root, image)
    disk = image / "root.ext4"
    run("mke2fs", "-q", "-t", "ext4", "-E", "lazy_itable_init=0", "-d", root, disk, "8G")
    if not native:
        first_boot(arch, image)


def merge_usr(arch: Arch, root: Path) -> None:
    """Done up front, because the usrmerge package is slow and must run guest code."""
    for name in ["bin", "sbin", "lib"] + (["lib64"] if arch.name == "amd64" else []):
        (root / "usr" / name).mkdir(parents=True)
        (root / name).symlink_to(f"usr/{name}")


def first_boot(arch: Arch, image: Path) -> None:
    disk = image / "root.ext4"
    argv = qemu.command(arch, image, "/setup/first-boot") + qemu.drive(disk, "snapshot=off")
    with qemu.running(argv) as process:
        try:
            process.wait(FIRST_BOOT_SECONDS)
        except subprocess.TimeoutExpired:
            raise HarnessError(f"the first boot took over {FIRST_BOOT_SECONDS} s") from None
        # qemu's status is 0 even after a kernel panic, so ask the disk.
        if not run("debugfs", "-R", "stat /etc/cloche-vm-configured", disk):
            raise HarnessError("the first boot failed")
