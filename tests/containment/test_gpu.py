"""`--gpu`, with stand-ins for the devices, their libraries and sysfs."""

import ctypes.util
import shutil
import tempfile
from pathlib import Path

import pytest
from support.gpu import AMD, BRIDGE, DISPLAY, NVIDIA, VERSION, ZERO, StandIns
from support.host import need, python_line
from support.image_runs import FIRST_SUBORDINATE
from support.images import entry, symlink, tiny_image
from support.servers import events

pytestmark = pytest.mark.process_only("a GPU is refused")

CUDA = python_line("import ctypes; assert ctypes.CDLL('libcuda.so.1').cuInit() == 42")
USE = "for node in nvidia0 nvidiactl nvidia-uvm kfd; do head -c1 0<>/dev/$node || exit; done"
# What drmGetDevices2 finds: the render node, and the vendor.
LIBDRM = """
from ctypes import *
class Device(Structure):
    _fields_ = [("nodes", POINTER(c_char_p)), ("kinds", c_int), ("bus", c_int),
                ("place", c_void_p), ("ids", POINTER(c_uint16))]
found = (POINTER(Device) * 4)()
for device in found[: max(0, CDLL("libdrm.so.2").drmGetDevices2(1, found, 4))]:
    print(device[0].nodes[2].decode(), hex(device[0].ids[0]))
"""


@pytest.fixture(scope="session")
def stand_ins():
    with tempfile.TemporaryDirectory(prefix="cloche-gpu-", dir="/var/tmp") as folder:
        Path(folder).chmod(0o755)
        yield StandIns(Path(folder))


@pytest.fixture
def gpus(stand_ins):
    return {"mounts": stand_ins.mounts(NVIDIA | AMD | DISPLAY)}


def test_devices_and_libraries_are_there_only_with_the_flag(host, gpus):
    probes = [USE, CUDA, "cat /sys/module/nvidia/initstate", "cat /etc/OpenCL/vendors/nvidia.icd"]
    probes += ["cat /opt/rocm/lib/* /sys/devices/virtual/kfd/kfd/topology/generation_id"]
    script = "".join(f"if ({probe}) >/dev/null; then echo yes; fi; " for probe in probes)
    assert host.inside(script, "--gpu", **gpus).stdout == "yes\n" * len(probes)
    assert host.inside(script, **gpus).stdout == ""


def test_displays_and_the_rest_of_the_host_stay_out(user, gpus):
    paths = [f"/dev/{name}" for name in DISPLAY]
    paths += [f"/{BRIDGE}/0000:02:00.0/drm/card0", "/sys/devices/pci0000:00/0000:00:02.0"]
    paths += ["/sys/devices/virtual/dmi", "/etc/nvidia", "/opt/other"]
    user.outside(f"ls -d {' '.join(paths)}", **gpus)
    assert user.inside(f"ls -d {' '.join(paths)} || true", "--gpu", **gpus).stdout == ""


def test_what_is_added_is_read_only(user, gpus):
    table = user.inside("cat /proc/self/mounts", "--gpu", **gpus).stdout
    added = ("/sys", "/opt", "/etc/OpenCL", "/dev/gpu-driver")
    rows = [line.split() for line in table.splitlines() if line.split()[1].startswith(added)]
    assert len(rows) > len(added) and all(row[3].startswith("ro,") for row in rows), rows


def test_libdrm_identifies_the_device(user, gpus):
    if not ctypes.util.find_library("drm"):
        pytest.skip("libdrm is not installed")
    assert user.python(LIBDRM, "--gpu", **gpus).stdout == "/dev/dri/renderD128 0x1002\n"


def test_record_names_the_wider_surface(user, gpus, stand_ins):
    user.inside("true", "--gpu", **gpus)
    assert events(user, "start")[0]["gpu"] == {
        "devices": [f"/dev/{name}" for name in NVIDIA | AMD],
        "forbidden": [],
        "drivers": [{"name": "amdgpu"}, {"name": "nvidia", "version": VERSION}],
        "libraries": [f"{stand_ins.folder}/driver/libcuda.so.{VERSION}"],
    }
    control = user.show()["controls"]["gpu"]
    assert control["state"] == "weaker"
    assert "ioctl" in control["detail"] and "GPU memory" in control["detail"]


def test_choice_of_devices_carries_over_and_hide_holds(user, gpus):
    env = {"CUDA_VISIBLE_DEVICES": "", "HIP_VISIBLE_DEVICES": "1"}
    script = 'echo "${CUDA_VISIBLE_DEVICES-unset},$HIP_VISIBLE_DEVICES"; ls /opt/rocm* || :'
    flags = ["--env", "HIP_VISIBLE_DEVICES=0", "--hide", "/opt/rocm-9.9"]
    assert user.inside(script, "--gpu", *flags, env=env, **gpus).stdout == ",0\n"
    assert user.inside(script, env=env).stdout == "unset,\n"


@pytest.mark.parametrize(
    ("devices", "mode", "message"),
    [
        (DISPLAY, 666, "Load the GPU's driver"),
        (AMD, 660, "you may not open /dev/dri/renderD128. Join its group"),
        ({"nvidia0": ZERO, "nvidiactl": ZERO}, 666, "sudo nvidia-modprobe -u -c 0"),
    ],
    ids=["none", "forbidden", "no-uvm"],
)
def test_refusals_name_the_remedy(user, stand_ins, devices, mode, message):
    if shutil.which("nvidia-modprobe"):
        pytest.skip("the host's real nvidia-modprobe would run")
    result = user.inside("echo ran", "--gpu", mounts=stand_ins.mounts(devices, mode), expect=125)
    assert message in result.stderr and not result.stdout


def test_missing_nodes_are_made_first(user, stand_ins):
    """The stand-in for the setuid helper moves waiting nodes into place."""
    script = (
        '#!/bin/sh\n[ "$1" = -u ] && exec mv /dev/dri/nvidia-uvm /dev\nmv /dev/dri/nvidia[0c]* /dev'
    )
    helper = user.write("../sbin/nvidia-modprobe", script, 0o755)
    mounts = stand_ins.mounts({f"dri/{name}": ZERO for name in NVIDIA})
    mounts += "; chmod 777 /dev /dev/dri"
    mounts += f"; mount -t overlay -o lowerdir={helper.parent}:/sbin/ sbin /sbin/"
    user.inside("head -c1 /dev/nvidia0 /dev/nvidia-uvm", "--gpu", mounts=mounts)


@pytest.mark.parametrize("host", ["root"], indirect=True)
def test_partitions_can_be_used_but_not_configured(host, stand_ins):
    """With a stand-in over part of /proc, only root can mount another."""
    caps = dict.fromkeys([f"nvidia-caps/nvidia-cap{minor}" for minor in (1, 12, 13)], ZERO)
    instance = "/proc/driver/nvidia/capabilities/gpu0/mig/gi1"
    mounts = f"""{stand_ins.mounts(NVIDIA | caps, 600)}
        mount -t tmpfs driver /proc/driver; mkdir -p {instance}/ci0
        echo 'DeviceFileMinor: 12' >{instance}/access
        echo 'DeviceFileMinor: 13' >{instance}/ci0/access"""
    listed = host.inside(
        "cd /dev/nvidia-caps; head -qc1 * >/dev/null; ls", "--gpu", mounts=mounts
    ).stdout
    assert listed == "nvidia-cap12\nnvidia-cap13\n"


def test_an_image_gets_the_driver_and_a_saved_one_keeps_none(host, gpus):
    tiny_image(host)
    script = f"{USE}; cat $LD_LIBRARY_PATH/libcuda.so $VK_ADD_DRIVER_FILES/* /sys/module/*/version"
    script = f"({script}) >/dev/null; test ! -e /opt/rocm; nvidia-smi"
    flags = ["--image", "tiny", "--save-image", "saved"]
    assert host.inside(script, "--gpu", *flags, **gpus).stdout == f"{VERSION}\n"
    listing = "env | sort; find / -xdev | sort"
    before, after = (host.inside(listing, "--image", name).stdout for name in ("tiny", "saved"))
    assert before == after


def test_an_image_is_refused_a_driver_of_another_version(user, gpus):
    tiny_image(user)
    other = user.write("version", "1.2.3\n")
    mounts = f"{gpus['mounts']}; mount --bind {other} /sys/module/nvidia/version"
    result = user.inside("true", "--gpu", "--image", "tiny", mounts=mounts, expect=125)
    assert "(version 1.2.3)" in result.stderr and "reboot" in result.stderr


def test_a_device_that_needs_the_callers_group_is_usable_or_refused(user, stand_ins):
    need("newuidmap")
    ranges = user.write(user.folder / "ranges", f"{user.uid}:{FIRST_SUBORDINATE}:65536\n")
    mounts = f"""{stand_ins.mounts({"dxg": ZERO}, 660)}; chgrp 4321 /dev/dxg
        mount --bind {ranges} /etc/subuid; mount --bind {ranges} /etc/subgid
        exec setpriv --reuid {user.uid} --regid {user.gid} --groups 4321 "$@" """
    groups = entry("etc/group", "root:x:0:\nwheel:x:10:root\n")
    tiny_image(user, "admin", groups, settings={"User": "0"}, mounts=mounts)
    user.inside("head -c1 /dev/dxg", "--gpu", "--image", "admin", mounts=mounts)
    tiny_image(user, "app", settings={"User": "app"}, mounts=mounts)
    result = user.inside("true", "--gpu", "--image", "app", mounts=mounts, expect=125)
    assert "chmod o+rw /dev/dxg" in result.stderr


def test_an_images_link_does_not_move_sys(user, gpus):
    tiny_image(user, "tiny", symlink("sys", "/tmp"))
    result = user.inside("true", "--gpu", "--image", "tiny", expect=125, **gpus)
    assert "symbolic link at or above /sys" in result.stderr


def test_wsl_lends_an_image_its_libraries(user, stand_ins):
    tiny_image(user)
    tool = user.write("../lib/wsl/lib/nvidia-smi", "#!/bin/sh\necho WSL", 0o755)
    mounts = stand_ins.mounts({"dxg": ZERO})
    mounts += f"; mount -t overlay -o lowerdir={tool.parents[2]}:/usr/lib lib /usr/lib"
    script = "test -c /dev/dxg; nvidia-smi"
    assert user.inside(script, "--gpu", "--image", "tiny", mounts=mounts).stdout == "WSL\n"
