"""E2B's own Python SDK, blocking and async, and its JavaScript one."""

import asyncio
import inspect
import io
import json
import os
import shutil
import subprocess
import tempfile
import threading
from contextlib import contextmanager
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from uuid import uuid4

import pytest
from support import images
from support.host import CHECKOUT, PATIENCE, Host, ordinary_user, wait_until
from support.serve import Server

import e2b
from e2b import PtySize, Sandbox, SandboxQuery, SandboxState

ODD_NAMES = ["two words", "żółć 猫", 'a"b', "a;b=c", "50%41", "a&b+c#?", "-rf", "a\\b", "a\nb\tc"]


class Greeter(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def outside_port():
    with ThreadingHTTPServer(("127.0.0.1", 0), Greeter) as greeter:
        threading.Thread(target=greeter.serve_forever, args=[0.01], daemon=True).start()
        yield greeter.server_port
        greeter.shutdown()


@pytest.fixture(scope="module")
def server(program, outside_port):
    """The template `online` may reach one.test and two.test, which are both the greeter."""
    folder = Path(tempfile.mkdtemp(prefix="cloche-test-", dir="/var/tmp"))
    host = Host(program, folder, ordinary_user())
    hosts = ["one.test", "two.test"]
    online = {"allow": hosts, "resolve": [f"{name}=127.0.0.1:{outside_port}" for name in hosts]}
    path = host.write("online.yaml", json.dumps(online | {"memory": "512M", "disk": "16M"}))
    with Server(host, "--pool=1", f"--template=online={path}") as running:
        with pytest.MonkeyPatch.context() as patch:
            for name, value in (running.e2b_variables() | {"E2B_DOMAIN": "localhost"}).items():
                patch.setenv(name, value)
            patch.delenv("E2B_DEBUG", raising=False)
            yield running
    host.close()
    subprocess.run(["chmod", "-R", "u+rwX", folder], capture_output=True)
    shutil.rmtree(folder)


pytestmark = pytest.mark.usefixtures("server")


class Awaited:
    """Makes an object of the async SDK block, so that one test drives both."""

    def __init__(self, target, loop):
        self.target, self.loop = target, loop

    def wrap(self, value):
        has_calls = hasattr(value, "__dict__") and "_async" in type(value).__module__
        return Awaited(value, self.loop) if has_calls or inspect.isroutine(value) else value

    def __getattr__(self, name):
        return self.wrap(getattr(self.target, name))

    def __call__(self, *args, **options):
        async def call():
            result = self.target(*args, **options)
            return await result if inspect.iscoroutine(result) else result

        return self.wrap(asyncio.run_coroutine_threadsafe(call(), self.loop).result(PATIENCE))


@pytest.fixture(scope="module")
def async_sdk(server):
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    yield Awaited(e2b.AsyncSandbox, loop)
    loop.call_soon_threadsafe(loop.stop)


@pytest.fixture(scope="module", params=["sync", "async"])
def sdk(request, async_sdk):
    return Sandbox if request.param == "sync" else async_sdk


@contextmanager
def created(sdk, *args, **options):
    sandbox = sdk.create(*args, **options)
    try:
        yield sandbox
    finally:
        sandbox.kill()


@pytest.fixture(scope="module")
def box(sdk):
    """One for all the tests that leave it running."""
    with created(sdk, envs={"SHARED": "by all"}) as sandbox:
        yield sandbox


@pytest.fixture
def folder(box):
    path = f"/home/user/{uuid4().hex}"
    box.files.make_dir(path)
    return path


def output(sandbox, script, **options):
    return sandbox.commands.run(script, **options).stdout


def chunks(sandbox, *parts):
    async def later():
        for part in parts:
            yield part

    return later() if isinstance(sandbox, Awaited) else iter(parts)


def stream_input(module, pid, *parts):
    if not isinstance(module, Awaited):
        module.stream_input(pid, iter(parts))
        return
    stream = module.stream_input(pid)
    for part in parts:
        stream.send(part)
    stream.close()


def ids(page):
    return [each.sandbox_id for each in page.next_items()]


def test_a_sandbox_is_created_described_connected_to_and_killed(sdk):
    sandbox = sdk.create(timeout=100, metadata={"team": "red"}, envs={"A": "b"})
    info = sandbox.get_info()
    assert (info.template_id, info.metadata) == ("base", {"team": "red"})
    assert (info.state, info.memory_mb, info.allow_internet_access) == ("running", 2048, False)
    assert round((info.end_at - info.started_at).total_seconds(), -1) == 100
    again = sdk.connect(sandbox.sandbox_id, timeout=10)
    assert output(again, "echo $A") == "b\n" and again.get_info().end_at == info.end_at
    sandbox.set_timeout(1000)
    assert sandbox.get_info().end_at > info.end_at + timedelta(seconds=800)
    assert sandbox.is_running() and sandbox.kill()
    assert not sandbox.is_running() and not sandbox.kill()


def test_a_repeated_create_makes_one_sandbox(sdk):
    key = str(uuid4())
    with created(sdk, idempotency_key=key) as first:
        assert sdk.create(idempotency_key=key).sandbox_id == first.sandbox_id


def test_a_list_is_filtered_and_paged(sdk):
    mark = {"odd key&=": f"a b+c%20&d={uuid4()} 猫"}
    with (
        created(sdk, metadata=mark) as first,
        created(sdk, "online", metadata=mark) as second,
        created(sdk, metadata=mark | {"last": "yes"}) as third,
    ):
        one, two, three = first.sandbox_id, second.sandbox_id, third.sandbox_id

        def found(**query):
            return ids(sdk.list(SandboxQuery(**{"metadata": mark} | query)))

        first.pause()
        assert found() == [three, two, one]
        assert found(metadata=mark | {"last": "yes"}) == [three]
        assert found(state=[SandboxState.PAUSED]) == [one]
        assert found(state=[SandboxState.RUNNING]) == [three, two]
        assert found(state=list(SandboxState), template="base") == [three, one]
        assert found(started_after=second.get_info().started_at) == [three, two]
        for order, pages in ("asc", [[one, two], [three]]), ("desc", [[three, two], [one]]):
            paged = sdk.list(SandboxQuery(metadata=mark), limit=2, order=order)
            assert [ids(paged), ids(paged)] == pages and not paged.has_next


def test_a_time_out_ends_a_sandbox_and_what_runs_in_it(sdk):
    sandbox = sdk.create()
    command = sandbox.commands.run("sleep 1000", background=True)
    sandbox.set_timeout(0)
    with pytest.raises(e2b.SandboxNotRunningException):
        command.wait()
    assert not sandbox.is_running()


def test_a_pause_keeps_processes_until_a_connect(sdk):
    with created(sdk) as sandbox:
        cat = sandbox.commands.run("cat", background=True, stdin=True)
        assert sandbox.pause() and not sandbox.pause()
        assert sandbox.get_info().state == "paused" and not sandbox.is_running()
        with pytest.raises(e2b.SandboxNotRunningException, match="paused"):
            sandbox.files.exists(".")
        sandbox.connect()
        cat.send_stdin("still here")
        cat.close_stdin()
        assert cat.wait().stdout == "still here"


def test_a_sandbox_pauses_at_its_time_out_and_wakes_on_use(sdk):
    lifecycle = {"on_timeout": "pause", "auto_resume": True, "paused_retention": 3600}
    with created(sdk, lifecycle=lifecycle) as sandbox:
        sandbox.files.write("kept", "text")
        sandbox.set_timeout(0)
        wait_until(lambda: sandbox.get_info().state == "paused")
        assert sandbox.files.read("kept") == "text"
        info = sandbox.get_info()
        assert (info.state, info.lifecycle) == ("running", lifecycle)
        assert info.end_at > info.started_at + timedelta(seconds=300)


def test_a_paused_sandbox_ends_with_its_retention():
    sandbox = Sandbox.create(metadata=(mark := {"mark": uuid4().hex}))
    sandbox.pause()
    sandbox.set_paused_retention(1)
    wait_until(lambda: not ids(Sandbox.list(SandboxQuery(metadata=mark))))


def test_metrics_follow_use(sdk):
    with created(sdk, "online") as sandbox:
        sandbox.files.write("ballast", bytes(4 << 20))
        wait_until(lambda: sandbox.get_metrics()[-1].disk_used >= 4 << 20)
        last = sandbox.get_metrics()[-1]
        assert (last.mem_total, last.disk_total) == (512 << 20, 16 << 20)
        assert 0 < last.mem_used < last.mem_total and 0 <= last.cpu_used_pct <= 100
        assert sandbox.get_metrics(end=last.timestamp - timedelta(hours=1)) == []
        with pytest.raises(e2b.NotEnoughSpaceException):
            sandbox.files.write("too much", bytes(20 << 20))


def test_a_command_has_its_variables_folder_output_and_status(box, folder):
    script = 'echo "$SHARED, $OWN"; pwd; id -un; echo 猫 >&2'
    seen = []
    result = box.commands.run(script, envs={"OWN": "mine"}, cwd=folder, on_stderr=seen.append)
    assert result.stdout == f"by all, mine\n{folder}\nuser\n"
    assert result.stderr == "".join(seen) == "猫\n"
    assert output(box, "seq 300000").split() == [str(n + 1) for n in range(300000)]
    assert output(box, "cat; echo $OWN") == "\n"
    with pytest.raises(e2b.CommandExitException) as failure:
        box.commands.run("echo why >&2; exit 3")
    assert (failure.value.exit_code, failure.value.stderr) == (3, "why\n")
    with pytest.raises(e2b.InvalidArgumentException, match="cannot enter /nowhere"):
        box.commands.run("true", cwd="/nowhere")
    with pytest.raises(e2b.InvalidArgumentException, match="the only user is 'user'"):
        box.commands.run("true", user="root")


def test_a_background_command_is_listed_and_killed(box):
    command = box.commands.run("sleep 1000", background=True, envs={"A": "b"})
    (listed,) = (each for each in box.commands.list() if each.pid == command.pid)
    assert (listed.args[-1], listed.envs) == ("sleep 1000", {"A": "b"})
    assert command.kill() and not command.kill()
    assert command.pid not in [each.pid for each in box.commands.list()]
    with pytest.raises(e2b.CommandExitException, match="-1"):
        command.wait()
    with pytest.raises(e2b.NotFoundException):
        box.commands.connect(command.pid)


def test_what_a_command_leaves_behind_goes_on(box, folder):
    script = "mkfifo go; (read word <go; echo noise; echo $word >heard) & echo left"
    assert output(box, script, cwd=folder) == "left\n"
    box.commands.run("echo hello >go", cwd=folder)
    wait_until(lambda: output(box, "cat heard; true", cwd=folder) == "hello\n")


def test_a_command_outlives_its_connection_and_takes_input(box):
    first = box.commands.run("wc -c", background=True, stdin=True)
    first.send_stdin(b"\0\xff")
    first.disconnect()
    second = box.commands.connect(first.pid)
    stream_input(box.commands, first.pid, b"abc", bytes(1 << 20))
    box.commands.close_stdin(first.pid)
    assert int(second.wait().stdout) == 5 + (1 << 20)


def test_a_command_is_killed_at_its_time_out(box):
    with pytest.raises(e2b.TimeoutException):
        box.commands.run("sleep 7654 & sleep 7654", timeout=0.3)
    wait_until(lambda: "7654" not in output(box, "cat /proc/[0-9]*/cmdline; true"))


def test_a_terminal_is_resized_typed_into_and_rejoined(box):
    shown = []
    is_async = isinstance(box, Awaited)
    listening = {"on_data": shown.append} if is_async else {}
    first = box.pty.create(PtySize(rows=24, cols=80), envs={"A": "bc"}, **listening)
    first.disconnect()
    second = box.pty.connect(first.pid, **listening)
    box.pty.resize(first.pid, PtySize(rows=31, cols=101))
    box.pty.send_stdin(first.pid, b"echo $A$A $(stty size)\n")
    stream_input(box.pty, first.pid, b"ex", b"it 4\n")
    with pytest.raises(e2b.CommandExitException, match="code 4"):
        second.wait(**{} if is_async else {"on_pty": shown.append})
    assert b"bcbc 31 101\r\n" in b"".join(shown)
    other = box.pty.create(PtySize(rows=24, cols=80), **listening)
    assert box.pty.kill(other.pid) and not box.pty.kill(other.pid)


@pytest.mark.parametrize("how", [{}, {"use_octet_stream": True}, {"gzip": True}], ids=str)
def test_files_come_back_as_they_were_written(box, folder, how):
    samples = [b"", b"\r\n--", bytes(range(256)), "猫\r\n".encode(), os.urandom(5 << 20), b"x"]
    for data in samples:
        assert box.files.write(f"{folder}/new/file", data, **how).path == f"{folder}/new/file"
        assert box.files.read(f"{folder}/new/file", format="bytes", gzip=True) == data
    names = [*ODD_NAMES, "empty", "void"]
    files = [{"path": f"{folder}/odd/{name}", "data": name * (name in ODD_NAMES)} for name in names]
    assert [each.name for each in box.files.write_files(files, **how)] == names
    assert [box.files.read(each["path"]) for each in files] == [each["data"] for each in files]
    assert {each.name for each in box.files.list(f"{folder}/odd")} == set(names)


def test_files_are_written_from_streams_and_many_at_once(box, folder):
    box.files.write(f"{folder}/a", io.BytesIO(b"from a file"))
    box.files.write(f"{folder}/b", chunks(box, b", and in ", b"pieces"))
    assert output(box, "cat a b", cwd=folder) == "from a file, and in pieces"
    box.files.write_files([{"path": f"{folder}/n/{n:03}", "data": f"{n} "} for n in range(200)])
    assert output(box, "cat n/*", cwd=folder).split() == [str(n) for n in range(200)]


def test_files_are_listed_moved_and_removed(box, folder):
    assert box.files.make_dir(f"{folder}/a/b") and not box.files.make_dir(f"{folder}/a")
    box.files.write(f"{folder}/a/b/c", "12345")
    assert [each.name for each in box.files.list(folder, depth=2)] == ["a", "b"]
    info = box.files.get_info(f"~/{Path(folder).name}/a/b/c")
    assert (info.type, info.size, info.owner) == (e2b.FileType.FILE, 5, "user")
    assert (info.mode, info.permissions) == (0o644, "-rw-r--r--")
    elsewhere = f"/tmp/{uuid4()}"
    assert box.files.rename(f"{folder}/a", elsewhere).type == e2b.FileType.DIR
    assert box.files.get_info(f"{elsewhere}/b/c").modified_time == info.modified_time
    box.files.remove(elsewhere)
    assert not box.files.exists(elsewhere) and box.files.list(folder) == []
    for call in box.files.read, box.files.get_info, box.files.list:
        with pytest.raises(e2b.FileNotFoundException):
            call(elsewhere)
    with pytest.raises(e2b.InvalidArgumentException, match="Is a directory"):
        box.files.read(folder)
    with pytest.raises(e2b.SandboxException, match="Read-only"):
        box.files.write("/usr/new", "")


def test_links_are_followed_and_told_of(box, folder):
    box.commands.run("mkdir real; ln -s real link; ln -s nothing broken", cwd=folder)
    box.files.write(f"{folder}/link/file", "text")
    broken, link, _ = box.files.list(folder)
    assert (link.type, link.symlink_target) == (e2b.FileType.SYMLINK, f"{folder}/real")
    assert (link.symlink_target_type, broken.symlink_target_type) == (e2b.FileType.DIR, None)
    box.files.remove(f"{folder}/link")
    assert box.files.read(f"{folder}/real/file") == "text"


def test_a_file_keeps_its_metadata_until_it_is_written_again(box, folder):
    if tuple(map(int, os.uname().release.split(".")[:2])) < (6, 6):
        pytest.skip("tmpfs takes extended attributes from Linux 6.6")
    written = box.files.write(f"{folder}/a", "", metadata={"Author": "x=y"})
    moved = box.files.rename(written.path, f"/tmp/{uuid4()}")
    assert written.metadata == moved.metadata == {"author": "x=y"}
    assert box.files.write(moved.path, "").metadata is None
    with pytest.raises(e2b.InvalidArgumentException, match="at most 4096"):
        box.files.write(moved.path, "", metadata={"long": "x" * 5000})


def test_signed_urls_hold_for_one_file_verb_and_time(server, box, folder):
    def send(method, url, body=None):
        return server.anyone.send(method, url.removeprefix(server.url), body)

    path = f"{folder}/a b"
    assert send("POST", box.upload_url(path), b"signed").status == 200
    url = box.download_url(path, use_signature_expiration=100)
    assert send("GET", url).body == b"signed"
    assert send("POST", url, b"other").status == 401
    expired = box.download_url(path, use_signature_expiration=-100)
    for bad in expired, url + "0", url.replace("%20b", "%20c"), url.replace("v1_", "v1_A"):
        assert send("GET", bad).status == 401


def test_a_watch_tells_of_changes(box, folder):
    """The blocking SDK polls, and the async one streams."""
    events = []
    is_async = isinstance(box, Awaited)
    listening = {"on_event": events.append} if is_async else {}
    box.commands.run("mkdir old", cwd=folder)
    watch = box.files.watch_dir(folder, recursive=True, include_entry=True, **listening)

    def hear(script, *expected):
        def has_heard():
            events.extend([] if is_async else watch.get_new_events())
            return set(expected) <= {f"{each.type.value} {each.name}" for each in events}

        box.commands.run(script, cwd=folder)
        wait_until(has_heard, expected)

    hear("mkdir -p new/deep; touch new/deep/a", "create new", "create new/deep/a")
    hear("echo text >>new/deep/a; chmod +x old", "write new/deep/a", "chmod old")
    assert [each.entry.size for each in events if each.type.value == "write"] == [5]
    hear(f"mv new newer; mv old {folder}-gone", "rename new", "create newer", "rename old")
    hear(f"touch {folder}-gone/unseen; rm newer/deep/a", "remove newer/deep/a")
    assert not any("unseen" in each.name for each in events)
    watch.stop()
    with pytest.raises(e2b.FileNotFoundException):
        box.files.watch_dir(f"{folder}/nothing", **listening)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_git(box, folder):
    box.git.init(f"{folder}/one", initial_branch="main")
    box.files.write(f"{folder}/one/file", "text")
    assert not box.git.status(f"{folder}/one").is_clean
    box.git.add(f"{folder}/one")
    box.git.commit(f"{folder}/one", "first", author_name="A", author_email="a@example.com")
    box.git.clone(f"{folder}/one", f"{folder}/two")
    assert box.git.branches(f"{folder}/two").current_branch == "main"
    assert box.files.read(f"{folder}/two/file") == "text"


def test_a_port_inside_is_reached_by_header(server, box, folder):
    headers = {"E2b-Sandbox-Id": box.sandbox_id, "E2b-Sandbox-Port": "8000"}
    token = {"E2B-Traffic-Access-Token": box.traffic_access_token}

    def get(headers):
        return server.anyone.send("GET", "/health", headers=headers)

    assert b"port is not open" in get(headers | token).body
    box.files.write(f"{folder}/health", "from inside")
    web = box.commands.run("python3 -m http.server -b 127.0.0.1", background=True, cwd=folder)
    wait_until(lambda: get(headers | token).body == b"from inside")
    assert get(headers).status == 401
    web.kill()


def policy(**settings):
    return {"metadata": {"cloche.policy": json.dumps(settings)}}


REACH = """for host in one two; do
    if (exec 3<>/dev/tcp/$host.test/80 && printf 'GET / HTTP/1.0\\r\\nHost: %s\\r\\n\\r\\n' \\
        $host.test >&3 && grep -q ' 204' <&3); then echo $host; fi
done"""


@pytest.mark.parametrize(
    ("options", "reached"),
    [
        ({}, "one two"),
        ({"allow_internet_access": True}, "one two"),
        ({"network": {"allow_out": [e2b.ALL_TRAFFIC]}}, "one two"),
        ({"allow_internet_access": False}, ""),
        ({"network": {"deny_out": [e2b.ALL_TRAFFIC]}}, ""),
        ({"network": {"allow_out": ["two.test"], "deny_out": [e2b.ALL_TRAFFIC]}}, "two"),
        (policy(allow=["one.test"]), "one"),
    ],
    ids=str,
)
def test_a_request_narrows_the_hosts(options, reached):
    with created(Sandbox, "online", **options) as sandbox:
        assert output(sandbox, REACH).split() == reached.split()
        told = (sandbox.get_info().network or {}).get("allow_out", [])
        assert [host.removesuffix(".test") for host in told] == reached.split()


def test_a_request_narrows_the_limits_and_a_memory_kill_ends_the_sandbox(sdk):
    with created(sdk, memory_mb=128, **policy(disk="8M")) as sandbox:
        assert sandbox.get_info().memory_mb == 128
        assert sandbox.get_metrics()[-1].disk_total == 8 << 20
        with pytest.raises(e2b.SandboxNotRunningException, match="memory"):
            sandbox.commands.run(
                "python3 -c 'a = b\"x\" * (400 << 20); import time; time.sleep(99)'"
            )


@pytest.mark.parametrize(
    ("template", "options", "message"),
    [
        ("base", {"network": {"allow_out": ["one.test"]}}, "403: .*cannot widen"),
        ("online", {"network": {"allow_out": ["*.test"]}}, "403: .*cannot widen"),
        ("online", {"memory_mb": 1024}, "403: .*cannot widen"),
        ("online", policy(disk="1G"), "403: .*cannot widen"),
        ("online", policy(ask=True), "403: .*cannot widen"),
        ("online", policy(rw=["/var/tmp"]), "403: .*rw cannot be set here"),
        ("online", policy(allow=["one.test"]) | {"allow_internet_access": False}, "400: .*either"),
        ("online", {"metadata": {"cloche.policy": "memory: 1G"}}, "400: .*JSON object"),
        ("nothing", {}, "404: .*nothing"),
    ],
    ids=str,
)
def test_a_request_cannot_widen_or_invent_a_template(sdk, template, options, message):
    with pytest.raises(e2b.SandboxException, match=message):
        sdk.create(template, **options)


def test_a_template_has_an_image_and_a_user(server):
    images.tiny_image(server.host, "tiny", images.entry("etc/motto", "from the image"))
    server.admin.put("/v1/policies/tiny", {"policy": {"image": "tiny"}, "user": "root"})
    assert e2b.Template.exists("tiny") and not e2b.Template.exists("nothing")
    with created(Sandbox, "tiny") as sandbox:
        sandbox.files.write("/code/a", "!")
        shown = output(sandbox, "id -un; cat /etc/motto /code/a", shell=["/bin/sh", "-c"])
        assert shown == "root\nfrom the image!"


def test_a_dead_sandbox_raises_the_right_errors(sdk):
    with created(sdk) as dead:
        pass
    for call in dead.get_info, dead.connect, dead.pause, dead.get_metrics:
        with pytest.raises(e2b.SandboxNotFoundException):
            call()
    for call in dead.commands.run, dead.files.read, dead.files.list:
        with pytest.raises(e2b.SandboxNotRunningException):
            call("x")
    with pytest.raises(e2b.SandboxNotRunningException):
        dead.files.write("x", bytes(1 << 20))


@pytest.fixture(scope="module")
def small_key(server):
    """Of a project that has room for one sandbox."""
    server.host.cloche("project", "set", "small", "--sandboxes=1")
    return server.client("operator", "small", project="small").token


def test_a_bad_key_a_full_quota_and_another_project(sdk, box, small_key):
    with pytest.raises(e2b.AuthenticationException):
        sdk.create(api_key="e2b_" + "0" * 40)
    with created(sdk, api_key=small_key), pytest.raises(e2b.RateLimitException, match="quota of 1"):
        sdk.create(api_key=small_key, retries=0)
    with pytest.raises(e2b.SandboxNotFoundException):
        sdk.connect(box.sandbox_id, api_key=small_key)


def test_each_unsupported_call_says_so(sdk, box):
    suffix = "Async" if isinstance(sdk, Awaited) else ""
    template, volume, secret = (
        Awaited(getattr(e2b, suffix + name), sdk.loop) if suffix else getattr(e2b, name)
        for name in ("Template", "Volume", "Secret")
    )
    to_disk = {"on_timeout": {"action": "pause", "keep_memory": False}}
    calls = [
        ("forks", box.fork),
        ("snapshots", box.create_snapshot),
        ("snapshots", lambda: box.list_snapshots().next_items()),
        (".*snapshots", lambda: sdk.delete_snapshot("a")),
        ("changing a live", lambda: box.update_network({"allow_out": []})),
        ("a pause that drops", lambda: box.pause(keep_memory=False)),
        ("a pause that drops", lambda: sdk.create(lifecycle=to_disk)),
        ("a reboot", lambda: box.connect(on_resume="reboot")),
        ("E2B's template", lambda: template.build(e2b.Template().from_base_image(), "a")),
        ("E2B's template", lambda: template.get_tags("base")),
        ("E2B's template", lambda: template.list().next_items()),
        ("volumes", lambda: volume.create("a")),
        ("volumes", volume.list),
        ("E2B's secrets", lambda: secret.create("a", "b")),
        ("mcp", lambda: sdk.create(mcp={"a": {}})),
        ("iam", lambda: sdk.create(iam={"tokens": {"a": {"audience": "b", "token_type": "c"}}})),
        ("volumeMounts", lambda: sdk.create(volume_mounts={"/a": "b"})),
    ]
    for words, network in {
        "denying single": {"deny_out": ["192.0.2.1"]},
        "network.rules": {"rules": {"one.test": [{"transform": {"headers": {"A": "b"}}}]}},
        "network.egressProxy": {"egress_proxy": {"address": "one.test:1080"}},
        "network.dnsServers": {"dns_servers": ["192.0.2.1"]},
        "network.maskRequestHost": {"mask_request_host": "one.test"},
        "network.httpsPorts": {"https_ports": [8443]},
        "network.allowPublicTraffic": {"allow_public_traffic": True},
    }.items():
        calls.append((words, lambda network=network: sdk.create(network=network)))
    for words, call in calls:
        with pytest.raises(Exception, match=f"501: cloche does not support {words}"):
            call()


def test_the_javascript_sdk(small_key):
    node = CHECKOUT / ".tools/node/bin/node"
    if not node.exists():
        pytest.skip("Node 22 is not installed; scripts/clients needs micromamba for it")
    more = {"SDK_FOLDER": f"{CHECKOUT}/.tools/e2b-js/", "SMALL_KEY": small_key, "REACH": REACH}
    result = subprocess.run(
        [node, "--test-reporter=tap", Path(__file__).with_name("e2b.mjs")],
        env=os.environ | more | {"ODD_NAMES": json.dumps(ODD_NAMES)},
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert result.returncode == 0 and "\nok 1 " in result.stdout, result.stdout + result.stderr
