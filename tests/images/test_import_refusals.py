"""Bad input is refused by name, and leaves nothing in the store or outside it."""

import gzip
import struct
import tarfile

import pytest
from support.images import (
    Layout,
    digest,
    docker_archive,
    entry,
    folder,
    hard_link,
    import_bytes,
    layer_folders,
    oci_archive,
    refusal,
    symlink,
    tar,
)

GOOD = tar(folder("etc"), entry("etc/name", "genuine"))


def device(name, kind=tarfile.CHRTYPE):
    return entry(name, kind=kind, devmajor=1, devminor=3)


def program(machine):
    return b"\x7fELF\2\1\1" + bytes(9) + struct.pack("<HH", 2, machine) + bytes(44)


def test_no_entry_reaches_outside(user):
    canary = user.write(user.folder / "outside/canary", "untouched")
    outside, climb = str(canary.parent), "../" * 12
    cases = [
        ("has '..' in it", [entry(f"{climb}{canary}", "x")]),
        ("is absolute", [entry(str(canary), "x")]),
        ("leads out", [symlink("etc/up", "../..")]),
        ("leads out", [symlink("out", outside), entry("out/canary", "x")]),
        ("leads out", [symlink("a", "/"), symlink("b", "a/.."), entry("b/canary", "x")]),
        ("leads out", [symlink("etc/up", ".."), hard_link("up", "etc/up")]),
        ("is absolute", [hard_link("twin", str(canary))]),
        ("no file in the image", [hard_link("twin", str(canary)[1:])]),
        ("no name to hide", [entry("etc/.wh...")]),
        ("in a loop", [symlink("a", "b"), symlink("b", "a"), entry("a/file")]),
    ]
    for words, entries in cases:
        message = refusal(user, oci_archive([GOOD, tar(*entries)]))
        assert f"layer 2 of 2: entry '{entries[-1][0].name}'" in message and words in message
    import_bytes(user, tar(symlink("name", str(canary)), entry("name", "replaces the link")))
    assert canary.read_text() == "untouched" and canary.stat().st_nlink == 1


def test_devices_are_refused_but_for_the_usual_ones(user):
    for node in (device("dev/mem"), device("etc/null"), device("dev/null", tarfile.BLKTYPE)):
        assert f"'{node[0].name}': it is a device" in refusal(user, tar(node))
    user.write("root.tar", tar(entry("etc/x", "x"), device("./dev/null"), device("dev/tty1")))
    assert "dev/null and 1 more" in user.cloche("image", "import", "root.tar").stderr
    assert not (layer_folders(user, "root")[0] / "dev").exists()


@pytest.mark.full
def test_a_changed_blob_is_refused_even_if_its_layer_is_stored(user):
    layout = Layout()
    layout.top(layout.image([GOOD]))
    for _ in range(2):
        for name, data in layout.files.items():
            if name.startswith("blobs"):
                layout.files[name] = data[:9] + bytes([data[9] ^ 1]) + data[10:]
                assert f"{name} has the wrong digest" in refusal(user, layout.archive())
                layout.files[name] = data
        import_bytes(user, layout.archive())


def test_a_wrong_size_or_diff_id(user):
    layout = Layout()
    assert "listed with 5" in refusal(
        user, layout.top(layout.image([GOOD]) | {"size": 5}).archive()
    )
    as_text = layout.top(layout.image([GOOD]) | {"size": "5"})
    assert "no whole number" in refusal(user, as_text.archive())
    forged = docker_archive(([], [GOOD])).replace(b"genuine", b"forgery")
    assert f"lists the diff ID {digest(GOOD)}" in refusal(user, forged)


def test_the_wrong_platform(user):
    assert "linux/s390x" in refusal(user, oci_archive([GOOD], architecture="s390x"))
    assert "windows/" in refusal(user, oci_archive([GOOD], os="windows"))
    shell = entry("usr/bin/dash", program(243), mode=0o755)
    root = tar(shell, symlink("bin", "usr/bin"), symlink("bin/sh", "/bin/dash"))
    assert "linux/riscv64" in refusal(user, root)


def test_size_bombs(user):
    header = tarfile.TarInfo("zeros")
    header.size = 1 << 40
    assert "'zeros': with its 1T" in refusal(user, gzip.compress(header.tobuf() + bytes(9999)))
    assert "the disk has only" in refusal(user, gzip.compress(header.tobuf()), "--max-size", "2T")
    header.size = 2 << 30
    assert "with its 2G" in refusal(user, oci_archive([header.tobuf()]))
    halves = oci_archive([tar(entry(name, bytes(600_000))) for name in "ab"])
    assert "--max-size" in refusal(user, halves, "--max-size", "1M")
    assert "--max-size" in refusal(user, gzip.compress(GOOD + bytes(3 << 20)), "--max-size", "1M")
    assert import_bytes(user, halves, "--max-size", "2M")["bytes"] == 1_200_000


@pytest.mark.full
def test_limits_of_depth_and_count(user):
    assert "limit of 200 folders" in refusal(user, tar(entry("d/" * 201 + "file")))
    assert "128 layers" in refusal(user, oci_archive([GOOD] * 128))
    assert "limit of 4 MiB" in refusal(user, tar(entry("index.json", " " * (5 << 20))))
    layout = Layout()
    index = layout.image([GOOD])
    for _ in range(9):
        index = layout.index(index)
    assert "nested deeper" in refusal(user, layout.top(index).archive())


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"<html>Not found</html>" * 50, "no tar archive"),
        (tar(), "holds no files"),
        (GOOD[:1030], "get it again"),
        (gzip.compress(GOOD, 0).replace(b"genuine", b"forgery"), "incorrect data check"),
        (tar(entry("index.json", '{\n"manifests": [}')), "index.json:2:"),
        (tar(entry("manifest.json", '[{"Config": "../key.pem"}]')), "lies outside it"),
        (oci_archive([GOOD], {"Env": "A=b"}), "Env is no list"),
    ],
    ids=["html", "empty", "cut", "checksum", "json", "path", "settings"],
)
def test_damaged_sources(user, data, words):
    assert words in refusal(user, data)


def test_a_name_cannot_steer_the_terminal(user):
    user.write("bad.tar", tar(entry("../\x1b[2J\nforged")))
    said = user.cloche("image", "import", "bad.tar", expect=2).stderr
    assert "\x1b" not in said and said.count("\n") == 1


@pytest.mark.full
def test_the_signing_key_cannot_be_imported_or_linked_to(user):
    assert "signing key" in user.cloche("image", "import", user.folder, expect=2).stderr
    layout = Layout()
    path = layout.top(layout.image([GOOD])).write(user, "layout")
    (path / "index.json").rename(user.workspace / "index.json")
    for target in (user.workspace / "index.json", user.state / "key.pem"):
        (path / "index.json").unlink(missing_ok=True)
        (path / "index.json").symlink_to(target)
        assert "lists no image" in user.cloche("image", "import", path, expect=2).stderr
