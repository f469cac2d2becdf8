"""Each kind of source, and how one image is chosen and named."""

import bz2
import gzip
import json
import lzma
import os
import socket

import pytest
from support.host import need, snapshot
from support.images import (
    ARCHITECTURE,
    Layout,
    configuration,
    digest,
    docker_archive,
    entry,
    folder,
    import_bytes,
    layer_folders,
    oci_archive,
    refusal,
    symlink,
    tagged,
    tar,
)

BASE = tar(folder("etc"), entry("etc/name", "base"), symlink("etc/alternative", "/usr/bin/vi"))
TOP = tar(folder("app"), entry("app/main", "top"))
OWN = {"os": "linux", "architecture": ARCHITECTURE}


def diff_ids(image):
    return [layer["digest"] for layer in image["layers"]]


def test_a_tarball_is_one_image_however_it_is_compressed(user):
    halves = gzip.compress(BASE[:700]) + gzip.compress(BASE[700:]) + bytes(100)
    forms = [BASE, halves, lzma.compress(BASE), bz2.compress(BASE)]
    images = [import_bytes(user, form) for form in forms]
    assert {image["digest"] for image in images} == {images[0]["digest"]}
    assert diff_ids(images[0]) == [digest(BASE)]
    [layer] = layer_folders(user, "source")
    assert (layer / "etc/name").read_text() == "base"
    assert os.readlink(layer / "etc/alternative") == "/usr/bin/vi"


@pytest.mark.full
def test_zstd_and_a_name_from_the_file(user):
    need("zstd")
    user.write("My Root.tar", BASE)
    user.outside("zstd -q 'My Root.tar'")
    image = user.json("image", "import", "My Root.tar.zst")
    assert (image["name"], diff_ids(image)) == ("my-root", [digest(BASE)])


@pytest.mark.full
def test_a_folder_is_copied_exactly(host):
    root = host.workspace / "root"
    host.write("root/usr/bin/tool", "tool", 0o4755)
    host.write("root/etc/caf\udce9 " + "long" * 40, "bytes", 0o600)
    os.link(root / "usr/bin/tool", root / "usr/bin/twin")
    os.symlink("usr/bin", root / "bin")
    os.mkfifo(root / "pipe")
    host.hand_over()
    (root / "usr/bin/tool").chmod(0o4755)
    (root / "usr/bin").chmod(0o555)
    expected = snapshot(root)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(root / "socket"))
    assert "left out sockets: socket" in host.cloche("image", "import", "root").stderr
    [layer] = layer_folders(host, "root")
    assert snapshot(layer) == expected
    assert (layer / "usr/bin/twin").stat().st_nlink == 2
    assert (layer / "usr/bin/tool").stat().st_uid == layer.stat().st_uid != 0
    assert host.json("image", "import", "root", "again")["shared_layers"] == 1


def test_an_oci_layout_as_a_folder_an_archive_and_a_stream(host):
    layout, settings = Layout(), {"Env": ["A=b"], "Cmd": ["sh"], "User": "app"}
    manifest = layout.image([BASE, TOP], settings | {"Entrypoint": None})
    layout.top(tagged(manifest, "1.0")).write(host, "app")
    packed = gzip.compress(layout.archive())
    image = host.json("image", "import", "app")
    assert image["name"] == "app:1.0" and image["config"] == settings
    assert image["digest"] == digest(configuration([BASE, TOP], settings | {"Entrypoint": None}))
    assert image["source"]["digests"] == [manifest["digest"]]
    assert diff_ids(image) == [digest(BASE), digest(TOP)]
    piped = host.json("image", "import", "-", "piped", input=packed, text=False)
    assert (piped["digest"], piped["shared_layers"]) == (image["digest"], 2)


def test_this_machines_image_is_found_in_nested_indexes(user):
    layout = Layout()
    absent = {"digest": digest(b"not saved"), "size": 9}
    inner = layout.index(
        absent | {"platform": {"os": "linux", "architecture": "s390x"}},
        layout.image([TOP]) | {"platform": OWN | {"variant": "v9"}},
        layout.image([BASE]) | {"platform": OWN},
        absent | {"platform": {"os": "unknown", "architecture": "unknown"}},
        absent | {"annotations": {"vnd.docker.reference.type": "attestation-manifest"}},
    )
    names = {"io.containerd.image.name": "registry.example/library/debian:latest"}
    outer = layout.index(inner) | {"annotations": names}
    layout.top(outer).files["manifest.json"] = b"[]"  # as since Docker 25
    image = import_bytes(user, layout.archive(), "--digest", outer["digest"])
    assert (image["name"], diff_ids(image)) == ("debian", [digest(BASE)])


def test_one_of_several_tags_must_be_chosen(user):
    layout = Layout()
    layout.top(tagged(layout.image([BASE]), "one"), tagged(layout.image([TOP]), "two"))
    assert "--tag or --digest: one, two" in refusal(user, layout.archive())
    assert "no image tagged 'six'" in refusal(user, layout.archive(), "--tag", "six")
    image = import_bytes(user, layout.archive(), "--tag", "two")
    assert (image["name"], diff_ids(image)) == ("source:two", [digest(TOP)])


def test_an_old_docker_archive(user):
    archive = docker_archive((["base:latest"], [BASE]), (["team/app:2"], [BASE, TOP, BASE]))
    image = import_bytes(user, archive, "team/app:2")
    assert diff_ids(image) == [digest(BASE), digest(TOP), digest(BASE)]
    assert [sorted(os.listdir(layer)) for layer in layer_folders(user, "team+app:2")] == [
        ["app"],
        ["etc"],
    ]
    assert import_bytes(user, archive, "--tag", "base")["name"] == "base"


def test_a_root_with_a_manifest_of_its_own_is_a_root(user):
    image = import_bytes(user, tar(entry("manifest.json", "{}"), entry("usr/x", "x")))
    assert image["source"]["kind"] == "tarball"


def test_an_index_with_a_byte_order_mark_and_crlf(user):
    layout = Layout()
    index = json.dumps({"manifests": [layout.image([BASE])]}, indent=1).replace("\n", "\r\n")
    layout.files["index.json"] = index.encode("utf-8-sig")
    assert diff_ids(import_bytes(user, layout.archive())) == [digest(BASE)]


@pytest.mark.parametrize("source", [gzip.compress(BASE), oci_archive([BASE])], ids=["root", "oci"])
@pytest.mark.full
def test_a_pinned_digest(user, source):
    assert "not the expected" in refusal(user, source, "--digest", digest(b"other"))
    image = import_bytes(user, source, "--digest", digest(source)[7:].upper())
    assert import_bytes(user, source, "--digest", image["digest"])["digest"] == image["digest"]
