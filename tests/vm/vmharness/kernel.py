"""Install Debian's stock kernel, with an initramfs just big enough to mount the root."""

import shutil
from pathlib import Path

from .arch import Arch
from .host import GUEST, run

BOOT_MODULES = ("virtio_pci", "virtio_blk", "virtio_console", "crc32c_generic", "ext4")

# Hardware that the guest lacks makes up most of the package.
UNUSED = ("sound", "drivers/gpu", "drivers/media", "drivers/net/ethernet", "drivers/net/wireless")


def download_hook(arch: Arch) -> str:
    """An mmdebstrap option that leaves the .deb files for install() beside the root."""
    return (
        '--extract-hook=export APT_CONFIG="$MMDEBSTRAP_APT_CONFIG"; cd "$1/.." && '
        f"apt-get download busybox-static $(apt-cache depends linux-image-{arch.name}"
        " | sed -n 's/^ *Depends: //p')"
    )


def install(root: Path, image: Path) -> None:
    """Put the modules in `root`, and vmlinuz and initrd in `image`."""
    unpacked = root.parent / "kernel"
    for deb in root.parent.glob("*.deb"):
        run("dpkg-deb", "--extract", deb, unpacked)
    (modules,) = (unpacked / "lib/modules").iterdir()
    version = modules.name
    for folder in UNUSED:
        shutil.rmtree(modules / "kernel" / folder, ignore_errors=True)
    run("depmod", "--basedir", unpacked, version)
    write_initrd(unpacked, version, image / "initrd")
    (unpacked / f"boot/vmlinuz-{version}").rename(image / "vmlinuz")
    (unpacked / f"boot/config-{version}").rename(root / f"boot/config-{version}")
    (root / "usr/lib/modules").mkdir(exist_ok=True)
    modules.rename(root / "usr/lib/modules" / version)


def write_initrd(unpacked: Path, version: str, initrd: Path) -> None:
    tree = unpacked / "initrd"
    tree.mkdir()
    shutil.copy(unpacked / "bin/busybox", tree)
    shutil.copy(GUEST / "initrd-init", tree / "init")
    where = ("--config=/dev/null", f"--dirname={unpacked}", f"--set-version={version}")
    plan = run("modprobe", *where, "--show-depends", "--all", *BOOT_MODULES).decode()
    steps = (line.strip().partition(" ") for line in plan.splitlines())
    modules = dict.fromkeys(path for verb, _, path in steps if verb == "insmod")
    for order, module in enumerate(modules):
        shutil.copy(module, tree / f"{order:02}-{Path(module).name}")
    names = "\n".join(path.name for path in tree.iterdir()).encode()
    initrd.write_bytes(run("cpio", "--create", "--format=newc", cwd=tree, stdin=names))
