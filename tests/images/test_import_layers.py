"""What a stack of layers looks like to a run."""

import os

import pytest
from support.host import need
from support.image_runs import give_ids
from support.images import (
    busybox_layer,
    entry,
    folder,
    hard_link,
    import_bytes,
    import_layers,
    layer_folders,
    symlink,
    tar,
    tiny_image,
)


def look(host, script, *layers):
    import_layers(host, "stack", [busybox_layer(), *(tar(*layer) for layer in layers)])
    return host.inside(script, "--image", "stack", "--no-workspace").stdout.split()


def test_whiteouts_and_opaque_folders(host):
    lower = [entry(f"v/{name}", "x") for name in ("gone", "kept", "a/old", "b/old", "c/old", "d/x")]
    upper = [
        entry("v/.wh.gone"),
        entry("v/a/new"),
        entry("v/a/.wh..wh..opq"),
        entry("v/.wh.b"),
        entry("v/b/new"),
        entry("v/.wh.c"),
        entry("v/d", "a file now"),
        entry("v/e/.wh.never-there"),
        entry("v/same", "x"),
        entry("v/.wh.same"),
    ]
    found = look(host, "cd /v; find * | sort; ls -A e", lower, upper)
    assert found == ["a", "a/new", "b", "b/new", "d", "e", "kept", "same"]


@pytest.mark.full
def test_owners_modes_and_implied_folders(host):
    give_ids(host)
    lower = [folder("v", 0o2750, uid=7, gid=8, mtime=1000), folder("v/locked", 0o500, mtime=2000)]
    upper = [entry("v/locked/tool", "x", mode=0o6755, uid=9, gid=10), entry("v/new/file")]
    script = "cd /v; stat -c %a:%u:%g . new locked/tool; stat -c %a:%Y locked"
    assert look(host, script, lower, upper) == ["2750:7:8", "755:0:0", "6755:9:10", "500:2000"]
    host.cloche("image", "rm", "stack")
    assert not list(host.state.glob("images/*/*"))


@pytest.mark.full
def test_links_to_and_through_lower_layers(user):
    lower = [entry("usr/lib/old", "lower"), symlink("lib", "usr/lib"), symlink("v", "/usr/lib")]
    upper = [entry("lib/a"), entry("v/sub/b"), hard_link("etc/twin", "lib/old")]
    script = "readlink /lib; cd /usr/lib; find * | sort; cat /etc/twin; stat -c ' %h' old"
    assert look(user, script, lower, upper) == ["usr/lib", "a", "old", "sub", "sub/b", "lower", "2"]


def test_a_layer_that_leans_on_others_is_not_shared_over_different_ones(user):
    leaning, whole = tar(entry("lib/a", "x")), tar(folder("opt"), entry("opt/b", "x"))
    import_layers(user, "one", [tar(folder("usr"), symlink("lib", "usr")), leaning, whole])
    import_layers(user, "two", [tar(folder("lib")), leaning, whole])
    one, two = layer_folders(user, "one"), layer_folders(user, "two")
    assert (one[1] / "usr/a").exists() and (two[1] / "lib/a").exists()
    assert one[2] == two[2]


def test_an_opaque_root_hides_all_below(user):
    import_layers(user, "new", [tar(entry("old", "x")), tar(entry(".wh..wh..opq"), entry("new"))])
    assert [os.listdir(layer) for layer in layer_folders(user, "new")] == [["new"]]


@pytest.mark.full
def test_names_are_bytes_and_holes_stay(user):
    names = ["caf\udce9", "caf\u00e9", "cafe\u0301", "new\nline", "n" * 255]
    import_bytes(user, tar(*(entry(name, "x") for name in names), symlink("link", names[0])))
    [layer] = layer_folders(user, "source")
    assert sorted(os.listdir(layer)) == sorted([*names, "link"])
    assert os.readlink(layer / "link") == names[0]
    user.outside("echo start > s; truncate -s 512M s; echo end >> s; tar -Sczf sparse.tgz s")
    user.cloche("image", "import", "sparse.tgz")
    with open(layer_folders(user, "sparse")[0] / "s", "rb") as file:
        assert file.read(6) == b"start\n" and file.seek(1 << 29) and file.read() == b"end\n"
        assert os.stat(file.name).st_blocks < 1000


@pytest.mark.full
def test_only_harmless_attributes_are_kept(host):
    capability = "\1\0\0\2\0\x20" + "\0" * 14
    given = {"user.note": "kept", "user.overlay.opaque": "y", "security.capability": capability}
    headers = {f"SCHILY.xattr.{name}": value for name, value in given.items()}
    image = import_bytes(
        host, tar(folder("d", pax_headers=headers), entry("d/f", "x", pax_headers=headers))
    )
    assert image["notes"]["attributes"] == {"count": 2, "first": "d"}
    for name in ("d", "d/f"):
        assert os.listxattr(layer_folders(host, "source")[0] / name) == ["user.note"]


@pytest.mark.full
def test_a_workloads_tricks_do_not_steer_a_save(user):
    base = tiny_image(user, "tiny", entry("v/kept", "x"), entry("v/gone"), entry("v/d/old"))
    script = """cd /v; rm -r gone d; mkdir d; touch d/new .wh.kept; mkfifo pipe
        echo x > closed; ln closed twin; chmod 0 closed; ln -s /etc/passwd link"""
    said = user.inside(script, "--image", "tiny", "--save-image", "saved").stderr
    assert "which layers reserve: v/.wh.kept" in said
    source = user.json("image", "ls", "saved")["source"]
    assert (source["from"], source["base"]["digest"]) == (user.show()["id"], base["digest"])
    found = user.inside("cd /v; find * | sort; stat -c %a:%h twin", "--image", "saved").stdout
    assert found.split() == ["closed", "d", "d/new", "kept", "link", "pipe", "twin", "0:2"]
    flags = ("--image", "tiny", "--save-image", "bad")
    assert "entry 'v/up'" in user.inside("ln -s d/../../.. /v/up", *flags, expect=125).stderr
    assert [image["name"] for image in user.json("image", "ls")["images"]] == ["saved", "tiny"]


@pytest.mark.full
def test_an_export_comes_back_the_same_through_skopeo(host):
    need("skopeo")
    give_ids(host)
    changes = [entry("etc/.wh.group"), entry("home/.wh..wh..opq"), entry("home/x", uid=9, gid=9)]
    tiny_image(host, "tiny", *changes, settings={"Env": ["A=b"]})
    exported = host.json("image", "export", "tiny", "copy.tar")
    assert "--force" in host.cloche("image", "export", "tiny", "copy.tar", expect=2).stderr
    host.cloche("image", "rm", "tiny")
    host.outside("skopeo copy -q docker-archive:copy.tar oci:layout:1")
    image = host.json("image", "import", "copy.tar", "--digest", exported["digest"])
    assert host.json("image", "import", "layout")["layers"] == image["layers"]
    assert (image["name"], image["config"]) == ("tiny", {"Env": ["A=b"]})
    [_, top] = layer_folders(host, "tiny")
    assert (top / "etc/group").is_char_device()
    assert os.getxattr(top / "home", "user.overlay.opaque") == b"y"
    assert (top / "home/x").stat().st_uid != top.stat().st_uid
