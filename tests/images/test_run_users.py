"""What an image's root and its other users can and cannot reach."""

import shlex

import pytest
from support.host import finish, wait_until
from support.image_runs import IMAGE, lines, owners, several_users
from support.images import entry, folder, symlink, tiny_image
from support.servers import events

PRIVATE = "mkdir -p d/e; echo text > d/e/f; chmod -R go= d; chown -R app:app d"


def outcomes(probes):
    return "\n".join(
        f"if sh -ec {shlex.quote(probe)} >/dev/null 2>&1; then echo yes; else echo no; fi"
        for probe in probes
    )


def test_the_images_root_reaches_only_the_image(host):
    several_users(host)
    host.write("secret", "hidden")
    shared = host.write(host.home / "shared/file").parent
    through = host.write(host.home / "through/file").parent
    pairs = [  # each probe, after a like one that shows it to work
        ("cat /proc/$$/environ", "cat /proc/1/environ"),
        ("readlink /proc/$$/fd/1", "readlink /proc/1/fd/3"),
        ("cat /proc/sys/kernel/msgmni", "echo 1 > /proc/sys/kernel/msgmni"),
        ("mknod /fifo p", "mknod /zero c 1 5"),
        ("ip link show lo", "ip link set lo down"),
        (f"touch {through}/file", f"touch {shared}/file"),
        (f"chmod u+x {through}/file", f"chmod u+s {through}/file"),
        (f"chmod g+x {through}/file", f"chmod g+s {through}/file"),
        (f"cat {shared}/file", "cat secret"),
        (f"ls {shared}", f"umount {shared}"),
        (f"ls {host.workspace}", f"ls {host.state}"),
    ]
    script = outcomes(probe for pair in pairs for probe in pair)
    script += "\ngrep -E '^Cap(Prm|Bnd)' /proc/self/status; cat /proc/self/uid_map"
    found = lines(host, script, "--hide", "secret", "--ro", shared, "--rw", through)
    count = 2 * len(pairs)
    assert list(zip(pairs, found[0:count:2], found[1:count:2], strict=True)) == [
        (pair, "yes", "no") for pair in pairs
    ]
    assert [int(line.split()[1], 16) for line in found[count : count + 2]] == [0xFB, 0xFB]
    assert all(line.split()[1] != "0" for line in found[count + 2 :])


def test_an_images_links_lead_set_up_nowhere_on_the_host(host):
    canary = host.write(host.home / "canary/hosts", "the host's").parent
    tiny_image(host, "tiny", symlink("etc", str(canary)))
    assert "No such file" in host.inside("cat /etc/hosts", *IMAGE, expect=1).stderr
    assert [path.read_text() for path in canary.iterdir()] == ["the host's"]


def test_an_images_links_cannot_cover_the_kernels_folders(host):
    """The supervisor meters the run through its /proc."""
    links = symlink("var/tmp", "/proc"), symlink("tmp", "/"), symlink("root/.ssh", "/proc")
    tiny_image(host, "tiny", *links)
    flags = ["--no-workspace", "--nested"]
    assert lines(host, "stat -fc %T /proc; ls -d /../bin", *flags) == ["proc", "/../bin"]
    host.write(host.home / ".ssh/key")
    done = host.inside("true", *IMAGE, *flags, "--tripwire", "~/.ssh", expect=125)
    assert "a link in the image leads out" in done.stderr


def test_an_images_links_make_no_folder_in_a_share(host):
    through = host.write(host.home / "through/file").parent
    links = symlink("etc", "/data"), symlink("work", "/data")
    tiny_image(host, "tiny", *links, settings={"WorkingDir": "/work/new"})
    flags = ["--no-workspace", "--rw", f"{through}:/data", "--allow", "api.test"]
    flags += ["--inspect", "api.test"]
    assert "/work/new" in host.inside("true", *IMAGE, *flags, expect=125).stderr
    assert [path.name for path in through.iterdir()] == ["file"]
    host.write(through / "new/mark")
    assert lines(host, "ls", *flags) == ["mark"]


@pytest.mark.full
def test_init_renames_a_folder_only_for_one_who_may(host):
    several_users(host, folder("opt"), folder("opt/tool"), folder("home/app/tool", uid=1000))
    probes = ["su app -c 'mv ~/tool ~/moved'", "su app -c 'mv /opt/tool /opt/moved'"]
    assert lines(host, outcomes(probes) + "\nls /opt") == ["yes", "no", "tool"]


@pytest.mark.full
def test_a_tripwire_holds_for_every_user(host):
    several_users(host)
    host.write("key", "real")
    done = host.inside("su app -c 'cat key'; sleep 9", *IMAGE, "--tripwire", "key", expect=125)
    assert "real" not in done.stdout
    assert host.show()["outcome"]["reason"] == "tripwire"


def test_other_users_work_is_listed_and_applied_as_the_callers(host):
    several_users(host)
    host.inside(f"{PRIVATE}; chmod u+s d/e/f", *IMAGE)
    assert host.show()["changes"]["added"] == 1
    host.inside(f"{PRIVATE}; chmod u+s d/e/f", *IMAGE, "--changes", "keep")
    assert "+text" in host.cloche("diff", "last").stdout
    host.cloche("apply", "last")
    assert owners(host.workspace) == {host.uid}
    assert (host.workspace / "d/e/f").stat().st_mode & 0o7777 == 0o600


@pytest.mark.parametrize("is_killed", [False, True])
def test_no_other_owner_stays_on_the_host(host, is_killed):
    several_users(host)
    through = host.write(host.home / "through/file").parent
    script = f"for place in . {through} ~; do (cd $place; {PRIVATE}); done; echo ready; read line"
    run = host.begin(script, *IMAGE, "--rw", through, "--home", "kept", "--changes", "keep")
    if host.uid:
        assert len(owners(through)) == 2
    if is_killed:
        run.kill()
        run.wait()
    else:
        finish(run)
    host.hand_over = lambda: None  # it would do the work that is tested
    assert "+text" in host.cloche("diff", "last").stdout
    host.cloche("discard", "last")
    assert owners(through) == owners(host.state / "homes") == {host.uid}
    assert not [path for path in (host.state / "changes").iterdir() if not path.is_symlink()]


@pytest.mark.full
def test_other_users_are_observed_and_paused(host):
    several_users(host, entry("opt/deep/file"), folder("opt/deep"))
    beat = "find /opt -name file; while true; do echo x >> /tmp/beat; usleep 5000; done"
    script = f"su app -c '{beat}' & read line"
    run = host.begin(script, *IMAGE, "--trace", "files")
    assert host.json("pause", "last")["method"] in ("ptrace", "cgroup")
    host.cloche("resume", "last")
    wait_until(lambda: any("usleep" in str(event) for event in events(host, "exec")))
    finish(run)
    assert any(event["path"] == "/tmp/beat" for event in events(host, "open"))


@pytest.mark.full
def test_many_users_share_one_limit_on_processes(user):
    several_users(
        user, entry("etc/passwd", "".join(f"u{n}:x:{n}:0::/:/bin/sh\n" for n in range(9)))
    )
    script = "for n in 1 2 3 4 5 6; do su u$n -c 'sleep 9 & sleep 9 & exit'; done; sleep 9"
    user.inside(script, *IMAGE, "--pids", "8", "--limits", "polled", expect=125)
    shown = user.show()
    assert (shown["outcome"]["reason"], shown["controls"]["pids"]["state"]) == ("pids", "weaker")
