"""Callers with and without subordinate ids, and runs on the tiny image."""

import os
import pwd
from functools import partial
from pathlib import Path

import pytest

from .host import need
from .images import tiny_image

FIRST_SUBORDINATE = 700_000
IMAGE = ("--image", "tiny")


def _bind_ranges(host, text):
    ranges = host.write(host.folder / "ranges", text)
    mounts = f"mount --bind {ranges} /etc/subuid; mount --bind {ranges} /etc/subgid"
    host.start = partial(host.start, mounts=mounts)


def _has_ranges(host):
    ranges = Path("/etc/subuid")
    return ranges.exists() and f"{pwd.getpwuid(host.uid).pw_name}:" in ranges.read_text()


def give_ids(host):
    """From here on, an ordinary user's commands have subordinate ids."""
    if host.uid == 0:
        return
    need("newuidmap")
    if os.getuid() == 0:
        _bind_ranges(host, f"{host.uid}:{FIRST_SUBORDINATE}:65536\n")
    elif not _has_ranges(host):
        pytest.skip("this user has no subordinate ids")


def withhold_ids(host):
    if os.getuid() == 0:
        _bind_ranges(host, "")
    elif _has_ranges(host):
        pytest.skip("this user has subordinate ids")


def several_users(host, *entries, **settings):
    """Imports the tiny image, with its user `app`, for a caller who has ids to hand out."""
    give_ids(host)
    return tiny_image(host, "tiny", *entries, settings=settings)


def lines(host, script, *flags, **options):
    return host.inside(script, *IMAGE, *flags, **options).stdout.splitlines()


def owners(top):
    return {path.lstat().st_uid for path in [top, *top.rglob("*")]}
