"""The Debian packages that go into an image."""

SUITE = "bookworm"

# The kernel is unpacked apart (kernel.py), which spares initramfs-tools and udev.
SYSTEM = (
    "bubblewrap",
    "dbus",
    "dbus-user-session",
    "git",
    "kmod",
    "libcmocka0",
    "libjansson4",
    "libpam-systemd",
    "libsodium23",
    "libssl3",
    "libyaml-0-2",
    "mawk",
    "mount",
    "passwd",
    "procps",
    "python3",
    "python3-pytest",
    "strace",
    "systemd",
    "systemd-sysv",
    "usr-is-merged",
    "util-linux",
)

SYSROOT = (
    "libc6-dev",
    "libcmocka-dev",
    "libjansson-dev",
    "libsodium-dev",
    "libssl-dev",
    "libyaml-dev",
)
