"""An image's root, its settings, and its saving."""

import pytest
from support.host import finish
from support.image_runs import IMAGE, lines, several_users, withhold_ids
from support.images import busybox_layer, entry, folder, import_layers, symlink, tar, tiny_image
from support.servers import record_bytes

TREE = (folder("opt"), folder("opt/tree"), folder("opt/tree/deep", uid=1000, gid=1000))
TREE += (entry("opt/tree/deep/file", "old\n"), folder("opt/gone"), entry("opt/gone/file"))


@pytest.mark.vm
def test_the_root_is_writable_and_thrown_away(host):
    image = several_users(host, *TREE, entry("root/.profile", "the image's\n"))
    script = """
        cat ~/.profile; echo new > /etc/new; rm -rf /opt/gone; mkdir /opt/gone; ls /opt/gone
        mv /opt/tree /opt/moved; cat /opt/moved/deep/file
        stat -c %u /opt/moved/deep; su app -c 'id -u; touch ~/own'; chmod u+s /etc/new
    """
    assert lines(host, script) == ["the image's", "old", "1000", "1000"]
    shown = host.show()
    assert shown["image"]["digest"] == image["digest"]
    assert shown["observed"] and shown["changes"]["fate"] == "none"
    assert shown["controls"]["no_capabilities"]["state"] == "weaker"
    assert "CAP_SETUID" in shown["controls"]["no_capabilities"]["detail"]
    assert lines(host, "test ! -e /etc/new; ls /opt/gone /opt/tree")[1::3] == ["file", "deep"]
    assert not list((host.state / "changes").iterdir())


def test_the_images_settings_lie_below_the_policys(host):
    settings = {"Env": ["A=image", "B=image", "PATH=/bin"], "WorkingDir": "/srv/new", "User": "app"}
    settings |= {"Entrypoint": ["sh", "-c"], "Cmd": ["echo $A $B $PATH $HOME $PWD $(id -G)"]}
    several_users(host, entry("etc/group", "app:x:1000:\r\nstaff:x:50:x,app\r\n"), **settings)
    done = host.cloche("run", *IMAGE, "--no-workspace", "--env", "B=policy")
    assert (done.stdout, done.stderr) == ("image policy /bin /home/app /srv/new 1000 50\n", "")
    host.write("file", "old\n")
    host.inside("echo new >> file; echo seen > /dev/stderr", *IMAGE, "--changes", "apply")
    assert (host.workspace / "file").read_text() == "old\nnew\n"


@pytest.mark.full
def test_what_cannot_run_is_refused_with_the_reason(user):
    tiny_image(user, "tiny", symlink("data", "/etc"))
    tiny_image(user, "stranger", settings={"User": "nemo"})
    tiny_image(user, "astray", symlink("dev", "/tmp"))
    tiny_image(user, "homeless", symlink("root", "/home"))
    for words, reason in [
        (["--image", "absent", "--", "true"], "absent"),
        ([*IMAGE], "names no command"),
        (["--image", "stranger", "--", "true"], "runs as 'nemo'"),
        ([*IMAGE, "--ro", f"{user.workspace}:/data/x", "--", "true"], "symbolic link"),
        ([*IMAGE, "--ro", f"{user.workspace}:/data", "--", "true"], "symbolic link"),
        (["--image", "astray", "--", "true"], "cannot mount at /dev"),
        (["--image", "homeless", "--home", "kept", "--", "true"], "without --home"),
        ([*IMAGE, "--save-image", "a b", "--", "true"], "no name for an image"),
    ]:
        assert reason in user.cloche("run", *words, expect=125).stderr


@pytest.mark.full
def test_the_hosts_path_raises_no_notice(user):
    tiny_image(user)
    tools = user.write(user.home / "tools/bin/ls", "#!/bin/sh\n", 0o755).parent
    env = {"PATH": f"{tools}:/usr/bin:/bin"}
    assert "--ro" in user.inside("ls; absent", env=env, expect=127).stderr
    assert "--ro" not in user.inside("ls; absent", *IMAGE, env=env, expect=127).stderr


def test_a_single_id_runs_as_root_and_names_the_remedy(user):
    withhold_ids(user)
    tiny_image(user, settings={"User": "app"})
    done = user.inside("id -u; touch /new; chown 1000 /new", *IMAGE, expect=1)
    assert done.stdout == "0\n"
    assert "not as its user app" in done.stderr and "only user" in done.stderr
    assert "usermod" in done.stderr
    assert user.show()["controls"]["image_users"]["state"] == "off"


@pytest.mark.full
def test_the_most_layers_stack_in_order(user):
    layers = [tar(entry("top", str(n)), entry(f"layer{n}")) for n in range(125)]
    import_layers(user, "tiny", [busybox_layer(), *layers, layers[7]])
    assert lines(user, "ls /layer* | wc -l; cat /top") == ["125", "7"]
    done = user.inside("echo ran", *IMAGE, "--save-image", "more", expect=125)
    assert "limit of 127 layers" in done.stderr and not done.stdout


def test_the_temporary_folders_may_be_one(user):
    for name, target in [("tmp", "/var/tmp"), ("var/tmp", "../tmp")]:
        tiny_image(user, name, folder("var/tmp"), symlink(name, target))
        script = "touch /tmp/mark; ls /var/tmp/; stat -fc %T /tmp/"
        assert user.inside(script, "--image", name, "--no-workspace").stdout == "mark\ntmpfs\n"


@pytest.mark.full
def test_a_named_home_starts_with_the_images(host):
    several_users(host, entry("root/.profile", "first\n"))
    host.inside("echo second >> ~/.profile", *IMAGE, "--home", "kept")
    assert lines(host, "cat ~/.profile", "--home", "kept") == ["first", "second"]


@pytest.mark.vm
def test_a_saved_image_holds_the_work_and_nothing_of_the_sandbox(host):
    several_users(host, *TREE, symlink("etc/resolv.conf", "../run/absent"))
    host.write("private")
    listing = "find / -xdev | sort; readlink /etc/resolv.conf"
    before = lines(host, listing, "--no-workspace")
    flags = ["--allow", "api.test", "--secret", "KEY@api.test"]
    flags += ["--decoy", "~/.aws/credentials", "--ro", f"{host.workspace}:/data/shared"]
    script = """
        grep -q nameserver /etc/resolv.conf; test -s $SSL_CERT_FILE; test -e ~/.aws/credentials
        rm -r /opt/gone; mkdir /opt/gone; touch /tmp/scratch made ~/.note; chmod 4711 ~/.note
        su app -c 'mkdir -m 700 ~/own; touch ~/own/file'
    """
    done = host.inside(script, *IMAGE, *flags, "--save-image", "tiny2", env={"KEY": "hush-hush"})
    assert "saved the image tiny2" in done.stderr
    assert host.show()["saved_image"]["name"] == "tiny2"
    assert "saved     tiny2" in host.cloche("show", "last").stdout
    script = f"{listing}; stat -c '%u %a' ~/.note /home/app/own"
    after = host.inside(script, "--image", "tiny2", "--no-workspace").stdout.splitlines()
    assert set(before) - set(after) == {"/opt/gone/file"}
    added = {"/root/.note", "/home/app/own", "/home/app/own/file", "0 4711", "1000 700"}
    assert set(after) - set(before) == added


def test_saving_keeps_a_new_owner_and_a_link_that_climbs(host):
    several_users(host, WorkingDir="/srv")
    script = "chown app /srv; ln -s ../../../etc/group /etc/far; ln -s /../.. /top; ln -s .. /up"
    host.inside(script, *IMAGE, "--no-workspace", "--save-image", "new")
    script = "stat -c %U /srv; readlink /etc/far; readlink /top; readlink /up"
    assert host.inside(script, "--image", "new").stdout.split() == ["app", "../etc/group", "/", "."]


@pytest.mark.full
def test_a_doubtful_run_is_not_saved(user):
    tiny_image(user)
    for script, flags, reason in [
        ("exit 3", [], "did not succeed"),
        ("ls", ["--when", "exec then=flag"], "was flagged"),
        ("head -c 3000000 /dev/zero > /big || true", ["--disk", "1M"], "disk limit"),
    ]:
        said = user.inside(script, *IMAGE, *flags, "--save-image", "new", expect=None).stderr
        assert "the image new is not saved" in said and reason in said
    assert [image["name"] for image in user.json("image", "ls")["images"]] == ["tiny"]


@pytest.mark.full
def test_exec_joins_as_the_images_user(host):
    several_users(host, User="app")
    run = host.begin("touch ~/mark; echo ready; read line", *IMAGE)
    assert host.cloche("exec", "last", "--", "sh", "-c", "id -un; ls ~").stdout == "app\nmark\n"
    finish(run)
    assert b"id -un" in record_bytes(host)
