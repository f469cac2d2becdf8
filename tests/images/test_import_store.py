"""Names, sharing, removal, interruptions, and the stored format."""

import json
import os
import shutil
import signal

import pytest
from support.host import CHECKOUT, finish, wait_until
from support.images import (
    digest,
    entry,
    folder,
    import_bytes,
    import_layers,
    layer_folders,
    oci_archive,
    refusal,
    stored,
    tar,
    tiny_image,
)

BASE, ONE, TWO = (tar(folder("etc"), entry(f"etc/{name}", name)) for name in ("base", "one", "two"))


def names(host):
    return [image["name"] for image in host.json("image", "ls")["images"]]


def test_a_name_is_replaced_only_when_asked(user):
    first = import_bytes(user, ONE, "Debian:latest")
    assert import_bytes(user, ONE, "debian")["digest"] == first["digest"]
    assert "--force" in refusal(user, TWO, "debian")
    assert "no name for an image" in refusal(user, TWO, "../x")
    import_bytes(user, TWO, "debian", "--force")
    assert user.json("image", "ls", "debian:latest")["layers"][0]["digest"] == digest(TWO)
    assert len(stored(user)) == 3


def test_a_shared_layer_goes_with_its_last_image(host):
    one = import_layers(host, "one", [BASE, ONE], {"Cmd": ["echo", "a b"]})
    shared = layer_folders(host, "one")[0]
    assert import_layers(host, "two", [BASE, TWO])["shared_layers"] == 1
    assert host.cloche("image", "ls").stdout.splitlines()[1].split()[:2] == [
        "one",
        one["digest"][:19],
    ]
    assert "echo 'a b'" in host.cloche("image", "ls", "one").stdout
    assert "did you mean 'two'" in host.cloche("image", "rm", "one", "twoo", expect=2).stderr
    assert host.json("image", "rm", "one")["removed"] == ["one"]
    assert names(host) == ["two"] and (shared / "etc/base").exists()
    host.cloche("image", "rm", "two")
    assert stored(host) == []


@pytest.mark.full
def test_a_live_run_keeps_its_layers_and_blocks_nothing(user):
    tiny_image(user)
    run = user.begin("echo ready; read line; cat /etc/group", "--image", "tiny")
    assert user.json("image", "rm", "tiny")["layers_in_use"] == 1
    import_bytes(user, ONE)
    assert "app:x:1000" in finish(run)[0]
    user.cloche("image", "rm", "source")
    assert stored(user) == []


@pytest.mark.full
def test_imports_side_by_side(user):
    user.cloche("image", "ls")
    user.write("image.tar", oci_archive([BASE, ONE]))
    command = [user.program, "image", "import", "image.tar"]
    for process in [user.start([*command, f"copy{n % 3}"]) for n in range(5)]:
        assert process.wait() == 0, process.stderr.read()
    assert names(user) == ["copy0", "copy1", "copy2"] and len(stored(user)) == 3 + 2 * 2


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.full
def test_an_interrupted_import_leaves_nothing(user, number):
    user.write("many.tar", tar(entry("etc/first", "x"))[:1024] + entry("a")[0].tobuf() * 50_000)
    process = user.start([user.program, "image", "import", "many.tar"])
    wait_until(lambda: list(user.state.glob("images/work/*/etc")), "the unpacking")
    process.send_signal(number)
    assert process.wait() == -number
    assert bool(stored(user)) == (number == signal.SIGKILL)
    assert names(user) == [] and stored(user) == []


def test_other_users_cannot_reach_set_id_files(user):
    (user.state / "images").mkdir(parents=True, mode=0o755)
    for path in (user.state, user.state / "images"):
        os.chown(path, user.uid, user.gid)
    import_bytes(user, tar(entry("bin/su", "x", mode=0o4755)))
    assert (user.state / "images").stat().st_mode & 0o777 == 0o700


@pytest.mark.full
def test_a_damaged_description_costs_no_layer(user):
    import_bytes(user, ONE, "good")
    import_bytes(user, TWO, "bad")
    [layer] = layer_folders(user, "bad")
    (user.state / "images/names/bad.json").write_text('{"format": 2}')
    assert "newer cloche" in user.cloche("image", "ls").stderr and layer.exists()
    user.cloche("image", "rm", "bad")
    assert names(user) == ["good"] and not layer.exists()


def test_format_1_opens(user):
    tiny_image(user)
    images = user.state / "images"
    shutil.copytree(CHECKOUT / "tests/fixtures/images-1", user.folder / "fixture")
    tiny = json.loads((images / "names/tiny.json").read_text())
    user.outside(f"cp -r {user.folder}/fixture/* {images}")
    image = user.json("image", "ls", "example/notes:1")
    assert image["config"]["Env"] == ["GREETING=hello"] and len(image["layers"]) == 2
    # A fixture can hold neither this user's ids nor a program, so those come from the other image.
    path = images / "names/example+notes:1.json"
    old = json.loads(path.read_text())
    path.write_text(json.dumps(old | {"ids": tiny["ids"], "stack": tiny["stack"] + old["stack"]}))
    said = user.inside("cat /notes/*; echo $GREETING", "--image", "example/notes:1").stdout
    assert said == "first\nsecond\nhello\n"
    user.cloche("image", "rm", "example/notes:1", "tiny")
    assert stored(user) == []
