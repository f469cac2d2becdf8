"""What differs between guest architectures."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Arch:
    name: str
    cpu_family: str
    qemu_package: str
    machine: str
    cpu: str
    console: str


# Plain CPU models: "max" adds vector and pointer-signing work that is slow to emulate.
ARCHES = {
    "amd64": Arch("amd64", "x86_64", "qemu-system-x86", "q35,sata=off", "Nehalem", "ttyS0"),
    "arm64": Arch("arm64", "aarch64", "qemu-system-arm", "virt", "cortex-a72", "ttyAMA0"),
}
