"""Keep one image for each architecture in the user's cache."""

import fcntl
import hashlib
import os
import shutil
import time
from pathlib import Path

from . import debian, rootfs, sysroot
from .arch import Arch
from .host import GUEST, HARNESS, HarnessError, require, say

RECIPE = (
    *(HARNESS / f"{name}.py" for name in ("packages", "debian", "kernel", "rootfs", "sysroot")),
    GUEST / "initrd-init",
    *sorted((GUEST / "setup").iterdir()),
)
BUILD_TOOLS = {"mmdebstrap": "mmdebstrap", "mke2fs": "e2fsprogs", "depmod": "kmod", "cpio": "cpio"}


def ensure(arch: Arch) -> Path:
    """Return the image's folder, building it if it is missing or its recipe has changed."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve() / "cloche-vm"
    cache.mkdir(parents=True, exist_ok=True)
    image = cache / arch.name
    key = hashlib.sha256(b"\0".join(path.read_bytes() for path in RECIPE)).hexdigest()
    with (cache / f"{arch.name}.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (image / "key").exists() or (image / "key").read_text() != key:
            build(arch, image, key)
    return image


def build(arch: Arch, image: Path, key: str) -> None:
    if os.geteuid() != 0:
        raise HarnessError(f"building the {arch.name} image needs root")
    for program, package in BUILD_TOOLS.items():
        require(program, package)
    say(f"building the {arch.name} image in {image}")
    started = time.monotonic()
    os.umask(0o022)
    work = image.with_suffix(".partial")
    shutil.rmtree(work, ignore_errors=True)  # left by a build that was killed
    try:
        work.mkdir(mode=0o700)  # holds the guest's setuid programs
        staged = work / "image"
        staged.mkdir()
        rootfs.build(arch, work / "root", staged)
        if not debian.is_native(arch):
            sysroot.build(arch, staged, image)
        (staged / "key").write_text(key)
        if image.exists():
            image.rename(work / "outdated")
        staged.rename(image)
    finally:
        shutil.rmtree(work, ignore_errors=True)
    say(f"built in {time.monotonic() - started:.0f} s")
