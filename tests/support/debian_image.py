"""A small Debian system from the host's mirror, and a repository with one package for it."""

import fcntl
import hashlib
import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from vm.vmharness import debian
from vm.vmharness.arch import ARCHES

from .host import need

PACKAGES = ("adduser", "apt", "base-files", "base-passwd", "bash", "coreutils", "dash", "diffutils")
PACKAGES += ("dpkg", "findutils", "grep", "libc-bin", "perl-base", "procps", "util-linux")
# Letting dpkg configure them would take three times as long. This is what it would do that matters.
CONFIGURE = """
    cp usr/share/base-passwd/passwd.master etc/passwd
    cp usr/share/base-passwd/group.master etc/group
    for kind in auth account password session; do
        echo "$kind required pam_unix.so" > etc/pam.d/common-$kind
    done
    rm -rf dev/* usr/share/doc usr/share/info usr/share/locale usr/share/man usr/lib/*/gconv
"""
CONTROL = """\
Package: greeter
Version: 1.0
Architecture: all
Maintainer: Tests <tests@example.com>
Description: says hello
"""
AFTER_INSTALL = """\
#!/bin/sh -e
adduser --quiet --system --group --home /var/lib/greeter greeter
chown greeter:greeter /usr/bin/greet
chmod 2755 /usr/bin/greet
"""


def debian_tarball():
    """Built once, and then kept in the user's cache."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cloche-tests"
    cache.mkdir(parents=True, exist_ok=True)
    recipe = hashlib.sha256(repr((PACKAGES, CONFIGURE)).encode()).hexdigest()[:8]
    tarball = cache / f"debian-{recipe}.tar"
    with (cache / "debian.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not tarball.exists():
            need("mmdebstrap")
            if os.getuid() != 0:
                pytest.skip("building the Debian image needs root")
            arch = next(arch for arch in ARCHES.values() if debian.is_native(arch))
            partial = cache / "partial.tar"
            with tempfile.TemporaryDirectory(dir=cache) as work:
                root = Path(work, "root")
                debian.bootstrap(arch, root, PACKAGES, debian.EXTRACT_ONLY)
                pack = f'{CONFIGURE} tar --numeric-owner -cf "$0" .'
                subprocess.run(["sh", "-ec", pack, partial], cwd=root, check=True)
            partial.rename(tarball)
    return tarball


def repository(folder):
    """The files of a flat repository, by their paths in its URL."""
    files = {
        "DEBIAN/control": CONTROL,
        "DEBIAN/postinst": AFTER_INSTALL,
        "usr/bin/greet": '#!/bin/sh\necho "hello from $(id -un)"\n',
    }
    for name, text in files.items():
        path = folder / "greeter" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)
    build = ["dpkg-deb", "--root-owner-group", "--build", "greeter"]
    subprocess.run(build, cwd=folder, check=True, capture_output=True)
    package = (folder / "greeter.deb").read_bytes()
    index = f"{CONTROL}Filename: greeter.deb\nSize: {len(package)}\n"
    index += f"SHA256: {hashlib.sha256(package).hexdigest()}\n"
    return {"/greeter.deb": package, "/Packages": index}
