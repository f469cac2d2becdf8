"""Fetch Debian packages into a folder with mmdebstrap, from the host's mirrors."""

import re
from collections.abc import Sequence
from pathlib import Path

from .arch import Arch
from .host import HarnessError, run
from .packages import SUITE

# No process or mount of an interrupted build survives these namespaces.
CONTAINED = ("unshare", "--mount", "--pid", "--mount-proc", "--kill-child", "--")

# mmdebstrap ignores the host's settings, and a mirror may not work without these.
MIRROR_SETTING = re.compile(r"Acquire::(https?::|Check-|Retries)", re.IGNORECASE)

EXTRACT_ONLY = ("--variant=extract", "--skip=check/qemu")


def is_native(arch: Arch) -> bool:
    return run("dpkg", "--print-architecture").decode().strip() == arch.name


def sources() -> list[str]:
    listing = run("apt-get", "indextargets", "--format", "$(REPO_URI) $(LABEL)")
    rows = (line.partition(" ") for line in listing.decode().splitlines())
    mirrors = {label: uri for uri, _, label in rows}
    if "Debian" not in mirrors:
        raise HarnessError("apt knows no Debian mirror: add one and run apt-get update")
    suites = {"Debian": SUITE, "Debian-Security": f"{SUITE}-security"}
    return [f"deb {mirrors[key]} {suite} main" for key, suite in suites.items() if key in mirrors]


def bootstrap(arch: Arch, root: Path, packages: Sequence[str], options: Sequence[str]) -> None:
    settings = run("apt-config", "dump").decode().splitlines()
    run(
        *CONTAINED,
        "mmdebstrap",
        "--mode=root",
        f"--architectures={arch.name}",
        f"--include={','.join(packages)}",
        *(f"--aptopt={line}" for line in settings if MIRROR_SETTING.match(line)),
        *options,
        SUITE,
        root,
        *sources(),
        cwd=root.parent,
    )
    # These name the host's mirrors, perhaps with passwords.
    for name in ("sources.list", "apt.conf.d/99mmdebstrap"):
        (root / "etc/apt" / name).unlink(missing_ok=True)
