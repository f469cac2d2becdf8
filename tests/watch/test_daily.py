"""--home and --nested."""

import pytest
from support.host import finish, need


class TestHome:
    def test_it_is_kept_by_name_and_apart(self, host):
        host.write("../real", "x")
        host.inside("mkdir ~/.login; echo token >~/.login/file; test ! -e ~/real", "--home", "a")
        assert host.inside("cat ~/.login/file", "--home", "a").stdout == "token\n"
        for flags in (["--home", "b"], []):
            host.inside(f"test ! -e ~/.login; test ! -e {host.state}/homes", *flags)
        assert not (host.home / ".login").exists()
        assert (host.state / "homes/a/.login/file").stat().st_uid == host.uid

    def test_it_is_listed_and_removed_unless_in_use(self, user):
        process = user.begin("touch ~/x; echo ready; read x", "--home", "a")
        assert [home["name"] for home in user.json("home", "ls")["homes"]] == ["a"]
        assert "in use" in user.cloche("home", "rm", "a", expect=2).stderr
        finish(process)
        user.cloche("home", "rm", "a")
        assert "no home" in user.cloche("home", "rm", "..", expect=2).stderr
        user.inside("test ! -e ~/x", "--home", "a")

    def test_link_from_an_earlier_run_steers_no_mount(self, host):
        host.inside("ln -s /tmp ~/project", "--home", "a", "--no-workspace")
        assert "in the way" in host.inside("true", "--home", "a", expect=125).stderr

    def test_decoy_leaves_the_kept_file_alone(self, host):
        host.inside("echo real >~/login", "--home", "a")
        assert host.inside("cat ~/login", "--home", "a", "--decoy", "~/login").stdout != "real\n"
        assert host.inside("cat ~/login", "--home", "a").stdout == "real\n"

    def test_mount_points_do_not_stay(self, host):
        host.inside("touch ~/mine", "--home", "a", "--decoy", "~/.aws/credentials")
        assert [path.name for path in (host.state / "homes/a").iterdir()] == ["mine"]

    def test_disk_limit_covers_it(self, user):
        user.inside("head -c 9M /dev/zero >~/big", "--home", "a", "--disk", "4M", expect=125)

    def test_bad_name_is_refused(self, user):
        assert "use --rw" in user.inside("true", "--home", "../runs", expect=125).stderr


class TestNested:
    BWRAP = "bwrap --unshare-user --unshare-pid --unshare-net --ro-bind / / --proc /proc --dev /dev"

    def test_sandbox_within_works_and_is_recorded_as_weaker(self, host):
        need("bwrap")
        host.blocked(f"{self.BWRAP} true")
        script = f"{self.BWRAP} sh -c 'ls -d /; echo $$'"
        assert host.inside(script, "--nested", "--home", "a").stdout == "/\n2\n"
        shown = host.show()
        assert shown["controls"]["seccomp"]["state"] == "weaker"
        assert shown["controls"]["landlock"]["state"] == "off"
        *_, inner, ls = shown["programs"]
        assert ls["parent"] == inner["program"] and inner["pid"] > shown["programs"][0]["pid"]

    @pytest.mark.vm
    def test_it_undoes_no_mount_and_lifts_no_limit(self, host):
        data = host.write("../data/key", "the-real-answer").parent
        script = f"""
            umount {data}/key; mount -o remount,rw,bind {data}; mount --bind {data} /tmp
            touch {data}/new && echo wrote; cat /tmp/key
            mkdir /dev/shm/c; unshare -C sh -c 'mount -t cgroup2 none /dev/shm/c &&
                echo max >/dev/shm/c/memory.max && echo lifted'; echo over
        """
        flags = ["--nested", "--ro", data, "--decoy", data / "key"]
        out = host.cloche("run", *flags, "--", "unshare", "-Urm", "sh", "-c", script).stdout
        assert out.endswith("over\n") and not {"wrote", "lifted"} & set(out.split())
        assert "real" not in out and not (data / "new").exists()
