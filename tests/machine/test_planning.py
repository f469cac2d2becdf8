"""What is settled before any machine boots."""

import os
import platform

import pytest
from support.host import need

VM = ("--isolation", "vm")
MODULES = ("virtio_mmio", "virtio_console", "9pnet_virtio", "9p")


@pytest.fixture
def qemu():
    need(f"qemu-system-{platform.machine()}")


def stand_in_kernel(host, release, modules=MODULES):
    host.write(host.folder / f"lib/modules/{release}/modules.dep")
    listed = "".join(f"kernel/{name}.ko\n" for name in modules)
    host.write(host.folder / f"lib/modules/{release}/modules.builtin", listed)
    return host.write(host.folder / f"boot/vmlinuz-{release}", "no kernel")


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--trace", "files"], "trace needs"),
        (["--trace", "programs"], "trace needs"),
        (["--learn", "out.yaml"], "learn needs"),
        (["--when", "EXEC name=curl then=stop"], "the rule on 'exec'"),
        (["--when", "connect"], "the rule on 'connect'"),
        (["--gpu"], "a GPU cannot"),
        (["--ro", "/dev/null:/null"], "socket, pipe or device"),
    ],
)
def test_what_a_machine_cannot_give_is_refused(user, flags, named):
    result = user.inside("echo ran", *VM, *flags, expect=125)
    assert named in result.stderr and "--isolation process" in result.stderr and not result.stdout


def test_doctor_and_run_name_the_packages(user):
    hide = "mount -t tmpfs none /boot; for q in /usr/bin/qemu-system-*; do test ! -e $q || "
    hide += "mount --bind /etc/passwd $q; done"
    control = user.json("doctor", mounts=hide)["controls"]["virtual_machine"]
    refusal = user.inside("true", *VM, mounts=hide, expect=125).stderr
    assert control["state"] == "off"
    for text in (control["remedy"], refusal):
        assert "install qemu-system-" in text and "install linux-image-" in text


def test_the_newest_kernel_that_will_do_is_chosen(user, qemu):
    for release in ("6.9.0", "6.10.0"):
        stand_in_kernel(user, release)
    stand_in_kernel(user, "6.11.0-cloud", MODULES[:2])
    mounts = (
        f"mount --bind {user.folder}/boot /boot;"
        f"mount -t overlay none -o lowerdir={user.folder}/lib:/usr/lib /usr/lib"
    )
    if user.outside("true", mounts=mounts, expect=None).returncode:
        pytest.skip("the test cannot lay its modules over /usr/lib")
    assert "6.10.0" in user.json("doctor", mounts=mounts)["controls"]["virtual_machine"]["detail"]


def test_a_kernel_that_will_not_do_is_named(user, qemu):
    private = stand_in_kernel(user, "private")
    private.chmod(0)
    for kernel, complaint in [
        (stand_in_kernel(user, "cloud", MODULES[:2]), "lacks the module 9pnet_virtio"),
        (user.write(user.folder / "boot/vmlinuz-bare"), "depmod"),
        (user.folder / "missing", "is no kernel"),
        (private, "only root may read"),
        (stand_in_kernel(user, "garbage"), "QEMU failed; its last words were"),
    ]:
        env = {"CLOCHE_KERNEL": str(kernel)}
        assert complaint in user.inside("true", *VM, env=env, expect=125).stderr


def test_the_accelerator_can_be_demanded(user, qemu):
    """/dev/kvm is covered, so that the host's is never opened."""
    mounts = "test ! -e /dev/kvm || mount --bind /dev/null /dev/kvm"
    env = {"CLOCHE_KERNEL": str(stand_in_kernel(user, "6.1"))}
    for wish, complaint in [("KVM", "demands KVM, but"), ("emulate", "did you mean 'emulation'")]:
        env["CLOCHE_ACCELERATOR"] = wish
        assert complaint in user.inside("true", *VM, env=env, mounts=mounts, expect=125).stderr
    for wish, reason, remedy in [("auto", "/dev/kvm", "adduser"), ("emulation", "asks", "unset")]:
        env["CLOCHE_ACCELERATOR"] = wish
        control = user.json("doctor", env=env, mounts=mounts)["controls"]["virtual_machine"]
        assert control["state"] == "weaker" and reason in control["detail"]
        assert remedy in control["remedy"]


@pytest.mark.parametrize("name", ["cloche-vm", "cloche-guest"])
def test_helpers_do_nothing_alone(user, name):
    result = user.call([user.program.with_name(name)], expect=2)
    assert "does nothing alone" in result.stderr and not os.listdir(user.workspace)
