"""The Debian packages that go into an image."""

SUITE = "bookworm"

# The kernel is unpacked apart (kernel.py), which spares initramfs-tools and udev.
SYSTEM = (
    "bubblewrap",
    "busybox-static",
    "ca-certificates",
    "curl",
    "dbus",
    "dbus-user-session",
    "git",
    "iproute2",
    "kmod",
    "libarchive13",
    "libcmocka0",
    "libcurl4",
    "libevent-core-2.1-7",
    "libjansson4",
    "libpam-systemd",
    "libsodium23",
    "libssl3",
    "libutf8proc2",
    "libyaml-0-2",
    "mawk",
    "mount",
    "openssl",
    "passwd",
    "procps",
    "python3",
    "python3-pytest",
    "strace",
    "systemd",
    "systemd-sysv",
    "uidmap",
    "usr-is-merged",
    "util-linux",
)

SYSROOT = (
    "libarchive-dev",
    "libc6-dev",
    "libcmocka-dev",
    "libcurl4-openssl-dev",
    "libevent-dev",
    "libjansson-dev",
    "libpcre2-dev",
    "libsodium-dev",
    "libssl-dev",
    "libutf8proc-dev",
    "libyaml-dev",
    "zlib1g-dev",
)
