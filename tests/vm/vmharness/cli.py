"""Run COMMAND as root in an emulated Debian 12 machine with systemd and cgroup v2.

It starts in /srv/cloche, a copy of tests/, scripts/, examples/, bench/, packaging/ and the build's
executables. It has no input and no network, and its stdout and stderr both come out on stdout.
The user `tester` (uid 1500) has a running user manager and bus. Nothing is kept between runs.

The first use builds an image under $XDG_CACHE_HOME/cloche-vm, which needs root.
Exits with COMMAND's status, 124 on a time-out, or 125 if the harness failed.
"""

import argparse
import signal
import sys
import tempfile
import traceback
from pathlib import Path
from typing import NoReturn

from . import debian, image, payload, qemu
from .arch import ARCHES
from .host import CHECKOUT, HarnessError, say
from .relay import CommandTimeoutError, relay

TIMED_OUT = 124
FAILED = 125


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # argparse's own status, 2, could be taken for the command's.
        raise HarnessError(f"{message} (see --help)")


def parse() -> argparse.Namespace:
    parser = Parser(
        usage="scripts/vm [OPTIONS] -- COMMAND...",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--arch", choices=ARCHES, default="amd64", help="default: amd64")
    add("--timeout", type=float, default=1200, metavar="SECONDS", help="after boot; default: 1200")
    add("--build", type=Path, default=CHECKOUT / "build", metavar="DIR", help="default: build/")
    add("--cross-file", action="store_true", help="print the path of a Meson cross file and exit")
    add("command", nargs="*", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not 0 < options.timeout < 1e9:
        parser.error("--timeout needs a positive number of seconds")
    if bool(options.command) == options.cross_file:
        parser.error("give either a command or --cross-file")
    if options.cross_file and debian.is_native(ARCHES[options.arch]):
        parser.error(f"{options.arch} is this machine's architecture, so it has no cross file")
    return options


def execute(options: argparse.Namespace) -> int:
    arch = ARCHES[options.arch]
    folder = image.ensure(arch)
    if options.cross_file:
        print(folder / "cross.ini")
        return 0
    with tempfile.TemporaryFile() as disk:
        payload.write(disk, options.build, options.command)
        with qemu.boot(arch, folder, disk) as stream:
            return relay(stream, options.timeout)


def main() -> int:
    # Leave by an exception, so that the clean-up runs.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        return execute(parse())
    except CommandTimeoutError as error:
        say(str(error))
        return TIMED_OUT
    except (HarnessError, OSError) as error:
        say(str(error))
    except Exception:  # noqa: BLE001 - Python's own status, 1, would read as a failed test
        traceback.print_exc()
    return FAILED
