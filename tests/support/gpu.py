"""A host with stand-ins for GPUs, in a mount namespace of each command's own."""

import os
import subprocess

import pytest

from support.host import need, ordinary_user

VERSION = "999.12.03"
BRIDGE = "sys/devices/pci0000:00/0000:00:01.0"
CARDS = {"0000:01:00.0": ("0x10de", "nvidia"), "0000:02:00.0": ("0x1002", "amdgpu")}
# Those that a test opens are /dev/zero under another name.
ZERO = (1, 5)
NVIDIA = dict.fromkeys(["nvidia0", "nvidiactl", "nvidia-uvm", "nvidia-uvm-tools"], ZERO)
AMD = {"dri/renderD128": (226, 128), "kfd": ZERO}
DISPLAY = dict.fromkeys(["dri/card0", "nvidia-modeset", "nvidia-caps/nvidia-cap1"], ZERO)
USUAL = {"null": (1, 3), "zero": ZERO, "full": (1, 7), "random": (1, 8), "urandom": (1, 9)}
USUAL |= {"tty": (5, 0)}


class StandIns:
    def __init__(self, folder):
        if os.getuid() != 0:
            pytest.skip("only root can make stand-in devices")
        need("gcc")
        self.folder = folder
        self.add_sysfs()
        self.add_libraries()
        self.write("etc/OpenCL/vendors/nvidia.icd", "libnvidia-opencl.so.1")
        self.write("etc/vulkan/icd.d/nvidia_icd.json", "{}")
        self.write("etc/nvidia/gridd.conf", "a licence")
        self.write("opt/rocm-9.9/lib/libhsa-runtime64.so.1", "ROCm")
        self.link("opt/rocm", "/etc/alternatives/rocm")
        self.link("etc/alternatives/rocm", "/opt/rocm-9.9")
        self.write("opt/other/file", "")
        self.write("bin/nvidia-smi", f"#!/bin/sh\necho {VERSION}").chmod(0o755)

    def write(self, path, text):
        path = self.folder / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text + "\n")
        return path

    def link(self, path, target):
        """A target that is not absolute starts from the stand-ins' root."""
        path = self.folder / path
        path.parent.mkdir(parents=True, exist_ok=True)
        is_absolute = target.startswith("/")
        path.symlink_to(
            target if is_absolute else os.path.relpath(self.folder / target, path.parent)
        )

    def add_sysfs(self):
        for slot, (vendor, driver) in CARDS.items():
            card = f"{BRIDGE}/{slot}"
            for name in ("vendor", "device", "subsystem_vendor", "subsystem_device"):
                self.write(f"{card}/{name}", vendor)
            self.write(f"{card}/revision", "0x01")
            self.write(f"{card}/uevent", f"DRIVER={driver}\nPCI_SLOT_NAME={slot}")
            self.write(f"{card}/drm/card0/card0-DP-1/edid", "a monitor's serial number")
            self.link(f"{card}/subsystem", "sys/bus/pci")
            self.link(f"{card}/driver", f"sys/bus/pci/drivers/{driver}")
            self.link(f"sys/bus/pci/devices/{slot}", card)
            self.link(f"sys/bus/pci/drivers/{driver}/{slot}", card)
            self.write(f"sys/module/{driver}/initstate", "live")
        node = f"{card}/drm/renderD128"
        self.write(f"{node}/uevent", "DEVNAME=dri/renderD128")
        self.link(f"{node}/device", card)
        self.link("sys/dev/char/226:128", node)
        self.link("sys/class/drm/renderD128", node)
        self.write("sys/module/nvidia/version", VERSION)
        self.write("sys/devices/virtual/kfd/kfd/topology/generation_id", "1")
        self.write("sys/devices/system/node/online", "0")
        self.write("sys/devices/virtual/dmi/id/product_name", "a computer")
        self.write("sys/devices/pci0000:00/0000:00:02.0/vendor", "a network card")

    def add_libraries(self):
        """One of the driver's version, and one that an upgrade left behind."""
        self.write("driver/cuda.c", "int cuInit(void) { return 42; }")
        script = f"""
            cd driver
            gcc -shared -fPIC cuda.c -Wl,-soname,libcuda.so.1 -o libcuda.so.{VERSION}
            gcc -shared -fPIC cuda.c -Wl,-soname,libnvidia-ml.so.1 -o libnvidia-ml.so.1.0
            /sbin/ldconfig -n .
            mkdir -m 777 ../etc
            setpriv --reuid {ordinary_user()} /sbin/ldconfig -X -C ../etc/ld.so.cache "$PWD"
            chmod 755 ../etc
        """
        subprocess.run(["sh", "-ec", script], cwd=self.folder, check=True, capture_output=True)

    def mounts(self, devices, mode=666):
        """For `mounts=`."""
        lines = ["mount -t tmpfs -o mode=755 dev /dev", "mkdir /dev/pts /dev/dri /dev/nvidia-caps"]
        for name, (major, minor) in (USUAL | devices).items():
            lines.append(f"mknod -m {666 if name in USUAL else mode} /dev/{name} c {major} {minor}")
        for name in ("sys/bus", "sys/class", "sys/dev", "sys/devices", "sys/module", "opt"):
            lines.append(f"mount --bind {self.folder}/{name} /{name}")
        lines.append(f"mount --bind {self.folder}/bin /usr/local/bin")
        lines.append(f"mount -t overlay -o lowerdir={self.folder}/etc:/etc etc /etc")
        return "; ".join(lines)
