"""Start and end the emulator."""

import socket
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from .arch import Arch
from .host import DIE_WITH_PARENT, HarnessError, require, tail

# The last three skip self-tests and hardening that only cost time under emulation.
KERNEL_OPTIONS = "quiet panic=-1 no_timer_check cryptomgr.notests mitigations=off"


def command(arch: Arch, image: Path, init: str) -> list[str]:
    program = f"qemu-system-{arch.cpu_family}"
    require(program, arch.qemu_package)
    return [
        *(*DIE_WITH_PARENT, program, "-nodefaults", "-no-user-config", "-no-reboot"),
        *("-accel", "tcg", "-machine", arch.machine, "-cpu", arch.cpu, "-smp", "2", "-m", "2G"),
        *("-nic", "none", "-display", "none", "-serial", "stdio"),
        *("-kernel", str(image / "vmlinuz"), "-initrd", str(image / "initrd")),
        *("-append", f"console={arch.console} {KERNEL_OPTIONS} init={init}"),
    ]


def drive(path: Path, option: str) -> list[str]:
    escaped = str(path).replace(",", ",,")
    return ["-drive", f"file={escaped},if=virtio,format=raw,cache=unsafe,{option}"]


@contextmanager
def running(argv: Sequence[str], fds: Sequence[int] = ()) -> Iterator[subprocess.Popen[bytes]]:
    """Run qemu for the length of the block. A HarnessError gains the console's last lines."""
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(
            argv, stdin=subprocess.DEVNULL, stdout=log, stderr=log, pass_fds=fds
        ) as process,
    ):
        try:
            yield process
        except HarnessError as error:
            log.seek(0)
            raise HarnessError(f"{error}; its console said:\n{tail(log.read())}") from None
        finally:
            process.kill()


@contextmanager
def boot(arch: Arch, image: Path, payload: IO[bytes]) -> Iterator[IO[bytes]]:
    """Boot a throwaway copy of the image, and yield the stream from guest/agent.py."""
    ours, theirs = socket.socketpair()
    argv = [
        *command(arch, image, "/sbin/init"),
        *drive(image / "root.ext4", "snapshot=on"),
        *drive(Path(f"/proc/self/fd/{payload.fileno()}"), "readonly=on"),
        *("-chardev", f"socket,id=agent,fd={theirs.fileno()}"),
        *("-device", "virtio-serial-pci,max_ports=2", "-device", "virtserialport,chardev=agent"),
    ]
    with ours, theirs, running(argv, [payload.fileno(), theirs.fileno()]):
        theirs.close()  # so that the stream ends if qemu does
        with ours.makefile("rb") as stream:
            yield stream
