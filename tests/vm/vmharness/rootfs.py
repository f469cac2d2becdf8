"""Build the guest's root disk."""

import shutil
from pathlib import Path

from . import debian, kernel, packages
from .arch import Arch
from .host import GUEST, run

DPKG_OPTIONS = (
    "--dpkgopt=force-unsafe-io",
    *(f"--dpkgopt=path-exclude=/usr/share/{name}/*" for name in ("doc", "info", "locale", "man")),
)


def build(arch: Arch, root: Path, image: Path) -> None:
    """Leave root.ext4, vmlinuz and initrd in `image`, using `root` as scratch space."""
    shutil.copytree(GUEST / "setup", root / "setup")
    merge_usr(arch, root)
    options = ["--skip=check/empty", *DPKG_OPTIONS, kernel.download_hook(arch)]
    options += ["--variant=essential", '--customize-hook=chroot "$1" /setup/configure']
    debian.bootstrap(arch, root, packages.SYSTEM, options)
    kernel.install(root, image)
    run(
        "mke2fs",
        "-q",
        "-t",
        "ext4",
        "-E",
        "lazy_itable_init=0",
        "-d",
        root,
        image / "root.ext4",
        "8G",
    )


def merge_usr(arch: Arch, root: Path) -> None:
    """Done up front, because the usrmerge package is slow and must run guest code."""
    for name in ["bin", "sbin", "lib"] + (["lib64"] if arch.name == "amd64" else []):
        (root / "usr" / name).mkdir(parents=True)
        (root / name).symlink_to(f"usr/{name}")
