"""The provider in integrations/inspect, installed as a user would, and driven by Inspect."""

import contextlib
import importlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import anyio
import inspect_ai
import pytest
from click.testing import CliRunner
from inspect_ai._cli.sandbox import sandbox_command
from inspect_ai._util.entrypoints import clear_entry_points_state
from inspect_ai._util.error import PrerequisiteError
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.util import (
    SandboxEnvironmentSpec,
    SandboxTimeoutError,
    SandboxUnavailableError,
    SandboxUserUnsupportedError,
)
from inspect_ai.util._sandbox import self_check
from inspect_ai.util._sandbox.limits import override_max_exec_output_size
from inspect_ai.util._sandbox.registry import registry_find_sandboxenv
from support.debian_image import debian_tarball
from support.host import CHECKOUT, PATH, Host, need, ordinary_user, processes_with, wait_until
from support.image_runs import give_ids
from support.serve import Server
from support.servers import Authority

CHECKS = [name for name in dir(self_check) if name.startswith("test_")]
LONG_INPUT = b"x" * 5 * 2**20  # too long for one request
INPUTS = pytest.mark.parametrize("input", [None, LONG_INPUT], ids=["at_once", "streamed"])


@pytest.fixture(scope="module")
def installing(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inspect")
    source = shutil.copytree(CHECKOUT / "integrations/inspect", folder / "source")
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-compile"]
    with subprocess.Popen([*install, "--target", folder / "site", source]) as pip:
        yield pip, folder / "site"


@pytest.fixture(scope="module")
def package(installing, server):
    """pip works while the server's images are made."""
    pip, site = installing
    assert pip.wait() == 0
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        clear_entry_points_state()
        yield site


@pytest.fixture(scope="module")
def provider(package):
    return registry_find_sandboxenv("cloche")


@pytest.fixture(scope="module")
def config(provider):
    return importlib.import_module("inspect_cloche").ClocheConfig


@pytest.fixture(scope="module")
def server(program):
    """Run by whoever runs the tests; with CLOCHE_AS=user, by an ordinary user."""
    uid = ordinary_user() if os.environ.get("CLOCHE_AS") == "user" else os.getuid()
    tarball = debian_tarball()
    host = Host(program, Path(tempfile.mkdtemp(prefix="cloche-test-", dir="/var/tmp")), uid)
    try:
        give_ids(host)
        host.cloche("image", "import", shutil.copy(tarball, host.folder), "plain")
        adduser = "adduser --quiet --disabled-password --comment '' agent"
        host.inside(adduser, "--no-workspace", "--image=plain", "--save-image=debian")
        with Server(host, "--pool=0") as running:
            template = {"policy": {"image": "debian"}, "user": "agent"}
            running.admin.put("/v1/policies/debian", template)
            yield running
    finally:
        host.close()
        subprocess.run(["chmod", "-R", "u+rwX", host.folder], capture_output=True)
        shutil.rmtree(host.folder, ignore_errors=True)


def aim_at(patch, client):
    patch.setenv("CLOCHE_URL", client.server.url)
    patch.setenv("CLOCHE_TOKEN", client.token)
    return client


@pytest.fixture
def given(server, monkeypatch):
    return aim_at(monkeypatch, server.operator)


@pytest.fixture
def private(server, monkeypatch):
    """It shares the state folder, and so the images, with the server that is running."""
    if server.host.uid != os.getuid():
        pytest.skip("a private server is run by whoever runs the tests")
    monkeypatch.delenv("CLOCHE_URL", raising=False)
    monkeypatch.setenv("CLOCHE_HOME", str(server.host.state))
    monkeypatch.setenv("PATH", f"{server.host.program.parent}:{PATH}")
    return server.host


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)


@asynccontextmanager
async def task_of(provider, settings):
    await provider.task_init("test", settings)
    try:
        yield
    finally:
        await provider.task_cleanup("test", settings, True)


@asynccontextmanager
async def sample_of(provider, settings):
    environments = await provider.sample_init("test", settings, {})
    try:
        yield environments
    finally:
        await provider.sample_cleanup("test", settings, environments, False)


def play(provider, settings, script):
    """Calls `script` with each of a sample's environments."""

    async def main():
        async with task_of(provider, settings), sample_of(provider, settings) as environments:
            return await script(*environments.values())

    return anyio.run(main)


@pytest.fixture
def in_debian(provider, config, given):
    return partial(play, provider, config(template="debian"))


def live(client):
    return client.get("/v1/sandboxes")["sandboxes"]


def states(server):
    return {run["id"]: run["state"] for run in server.auditor.get("/v1/runs?limit=1000")["runs"]}


async def says(box, script, **options):
    result = await box.exec(["sh", "-ec", script], **options)
    assert result.success, result
    return result.stdout.strip()


async def until(condition):
    with anyio.fail_after(20):
        while not await condition():
            await anyio.sleep(0.02)


async def sleepers(box):
    return (await says(box, "ps -eo args")).splitlines().count("sleep 777")


async def await_sleepers(box, count):
    async def has_them():
        return await sleepers(box) == count

    await until(has_them)


@pytest.fixture(scope="module")
def verdicts(provider, config, server):
    """Several checks sleep, so all run at once, each in a sandbox of its own."""
    settings, failures = config(template="debian"), {}

    async def check(name):
        try:
            async with sample_of(provider, settings) as environments:
                await getattr(self_check, name)(environments["default"])
            failures[name] = None
        except Exception as failure:
            failures[name] = failure

    async def main():
        async with task_of(provider, settings), anyio.create_task_group() as tasks:
            for name in sorted(CHECKS, key=lambda name: "timeout" not in name):
                tasks.start_soon(check, name)

    with pytest.MonkeyPatch.context() as patch:
        aim_at(patch, server.operator)
        anyio.run(main)
    return failures


@pytest.mark.parametrize("check", CHECKS)
def test_conformance(verdicts, check):
    if verdicts[check]:
        raise verdicts[check]


def test_the_checks_have_a_plain_user_and_a_ps_that_would_show_a_survivor(in_debian):
    async def script(box):
        assert await says(box, "id -un; pwd") == "agent\n/home/agent"
        await says(box, "sleep 777 &")
        await await_sleepers(box, 1)
        assert await says(box, "ps aux | grep 'sleep 777' | grep -v grep")

    assert len(CHECKS) >= 44
    in_debian(script)


@INPUTS
def test_cancelling_or_a_timeout_kills_the_command_and_its_children(in_debian, input):
    command = ["sh", "-c", "trap '' TERM; echo begun; sleep 777 & sleep 777"]

    async def script(box):
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(box.exec, command, input)
            await await_sleepers(box, 2)
            tasks.cancel_scope.cancel()
        await await_sleepers(box, 0)
        with pytest.raises(SandboxTimeoutError) as late:
            await box.exec(command, input, timeout=0.5)
        assert (late.value.reason, late.value.truncated_output) == ("command", "begun\n")
        await await_sleepers(box, 0)

    in_debian(script)


@INPUTS
def test_commands_end_alike_however_their_input_travels(in_debian, input):
    async def script(box):
        run = partial(box.exec, input=input)
        assert (await run(["sh", "-c", "kill -TERM $$"])).returncode == 143
        assert (await run(["absent"])).returncode == 127
        assert "/absent" in (await run(["true"], cwd="/absent")).stderr
        assert (await run(["printf", r"a\0b\377"])).stdout == "a\0b\ufffd"
        options = {"input": input, "user": "root:mail", "cwd": "..", "env": {"A": "b"}}
        assert await says(box, "echo $(id -un) $(id -gn) $PWD $A", **options) == "root mail /home b"
        with pytest.raises(PermissionError):
            await run(["/etc/passwd"])
        with pytest.raises(SandboxUserUnsupportedError):
            await run(["true"], user="absent")
        with override_max_exec_output_size(12):
            assert (await run(["seq", "100000"])).stdout == "9999\n100000\n"

    in_debian(script)


def test_users_are_named_as_for_docker_and_never_stood_in_for(in_debian):
    async def script(box):
        identity = partial(says, box, "echo $(id -u) $(id -G) $PWD")
        assert await identity(user="0") == "0 0 /home/agent"
        assert await identity(user="4321:4322") == "4321 4322 /home/agent"
        assert await identity(user="agent:8") == "1000 8 /home/agent"
        for user in ("user", "4294967296", "65536", "agent:absent", ":0"):
            with pytest.raises(SandboxUserUnsupportedError):
                await box.exec(["true"], user=user)
        for user in ("absent", ""):
            with pytest.raises(SandboxUserUnsupportedError):
                await box.write_file("file", "", user=user)

    in_debian(script)


def test_files_keep_their_names_and_bytes(in_debian):
    async def script(box):
        for name in ("~/a", "a+b &c=%41#?", "ü\n"):
            await box.write_file(name, "a\r\nb")
            assert (await box.exec(["cat", name])).stdout == await box.read_file(name) == "a\r\nb"
        await box.write_file("bytes", b"\xff")
        with pytest.raises(UnicodeDecodeError):
            await box.read_file("bytes")
        with pytest.raises(PermissionError):
            await box.write_file("/etc/long", LONG_INPUT)

    in_debian(script)


def test_a_sandbox_that_was_stopped_is_unavailable(in_debian, given):
    async def script(box):
        given.delete(f"/v1/sandboxes/{box.id}")
        for call in (partial(box.exec, ["true"]), partial(box.read_file, "file")):
            with pytest.raises(SandboxUnavailableError, match=box.id):
                await call()
        with pytest.raises(ConnectionError):
            await box.connection()

    in_debian(script)


def test_the_connection_is_a_shell_in_the_samples_place(in_debian, server):
    async def script(box):
        path = {"PATH": f"{server.host.program.parent}:{PATH}"}
        command = (await box.connection()).command
        return server.host.outside(command, input="id -un; pwd\n", env=path).stdout

    assert in_debian(script) == "agent\n/home/agent\n"


def test_named_environments_share_settings_and_nothing_else(provider, given):
    Path("cloche.yaml").write_text("""
        template: debian
        env: {A: a, B: b}
        environments:
          other: {user: root, cwd: /srv/new, env: {B: c}, policy: {memory: 64M}}
          default: {}
    """)

    async def script(default, other):
        await default.write_file("/tmp/own", "")
        report = "echo $(id -un) $PWD $A$B $(ls /tmp)"
        assert await says(default, report) == "agent /home/agent ab own"
        assert await says(other, report) == "root /srv/new ac"
        assert given.get(f"/v1/sandboxes/{other.id}")["policy"]["memory"] == 64 * 2**20

    play(provider, "cloche.yaml", script)
    assert not live(given)


@pytest.mark.parametrize("way", ["given", "private"])
def test_one_compose_file_serves_with_and_without_a_url(provider, request, way):
    request.getfixturevalue(way)
    Path("compose.yaml").write_text("""
        services:
          main:
            x-default: true
            image: debian:latest
            command: tail -f /dev/null
            init: true
            network_mode: none
            mem_limit: 0.5gb
            cpus: 1.0
            user: agent
            working_dir: /app
            environment: [PRICE=$$5]
    """)
    report = partial(says, script="echo $(id -un) $PWD $PRICE")
    assert play(provider, "compose.yaml", report) == "agent /app $5"


def test_a_policy_file_is_found_beside_the_settings(provider, private):
    Path("task").mkdir()
    Path("task/policy.yaml").write_text("{image: debian, env: {FROM: policy}}")
    Path("task/cloche.yaml").write_text("{policy_file: policy.yaml, user: agent}")
    report = partial(says, script="echo $(id -un) $FROM")
    assert play(provider, "task/cloche.yaml", report) == "agent policy"


@pytest.mark.parametrize(
    ("way", "name", "text", "advice"),
    [
        ("given", "Dockerfile", "FROM debian", "cloche image import"),
        ("given", "compose.yaml", "services: {default: {build: .}}", "cloche image pull"),
        ("given", "compose.yaml", "services: {default: {image: a, ports: [80]}}", "has ports"),
        ("given", "compose.yaml", "services: {default: {image: '${A}'}}", "variable"),
        ("given", "compose.yaml", "services: {a: {image: a}}", "x-default"),
        ("given", "cloche.yaml", "imgae: debian", "imgae"),
        ("given", "cloche.yaml", "[", "cannot read"),
        ("given", "cloche.yaml", "image: absent", "cloche image pull"),
        ("given", "cloche.yaml", "template: absent", "was not found"),
        ("given", "cloche.yaml", "policy_file: a.yaml", "--template"),
        ("private", "cloche.yaml", "template: debian", "CLOCHE_URL"),
        ("private", "cloche.yaml", "image: absent", "absent.*cloche image"),
        ("private", "cloche.yaml", "policy_file: absent.yaml", "absent.yaml"),
    ],
)
def test_what_cannot_run_is_refused_with_advice(provider, request, way, name, text, advice):
    request.getfixturevalue(way)
    Path(name).write_text(text)
    with pytest.raises(PrerequisiteError) as refusal:
        anyio.run(provider.task_init, "test", name)
    assert re.search(advice, str(refusal.value.message))


def test_a_sample_that_cannot_have_all_its_sandboxes_keeps_none(provider, config, given):
    settings = config(environments={"default": {}, "wide": {"policy": {"allow": ["a.test"]}}})

    async def main():
        async with task_of(provider, settings):
            with pytest.raises(SandboxUnavailableError, match="cannot widen"):
                await provider.sample_init("test", settings, {})
            assert not live(given)

    anyio.run(main)


def test_samples_wait_for_room_in_the_quota(provider, config, server, monkeypatch):
    server.host.cloche("project", "set", "small", "--sandboxes=2")
    client = aim_at(monkeypatch, server.client("operator", project="small"))
    pair, ids = config(environments={"default": {}, "other": {}}), []

    async def take_turn():
        async with sample_of(provider, pair) as environments:
            ids.extend(each.id for each in environments.values())
            with pytest.raises(SandboxUnavailableError, match="quota"):
                await provider.sample_init("test", config(wait=0), {})

    async def main():
        async with task_of(provider, pair), anyio.create_task_group() as tasks:
            tasks.start_soon(take_turn)
            tasks.start_soon(take_turn)

    anyio.run(main)
    assert len(set(ids)) == 4 and not live(client)


def test_tls_needs_its_authority_and_loopback_no_proxy(provider, user, monkeypatch):
    need("openssl")
    authority = Authority(user.folder)
    flags = ["--pool=0", "--tls-cert", authority.certificate, "--tls-key", authority.key]
    with Server(user, *flags) as secure:
        aim_at(monkeypatch, secure.operator)
        monkeypatch.setenv("HTTPS_PROXY", secure.url)  # which is no proxy
        with pytest.raises(PrerequisiteError) as refusal:
            anyio.run(provider.task_init, "test", None)
        assert "CERTIFICATE_VERIFY_FAILED" in str(refusal.value.message)
        monkeypatch.setenv("CLOCHE_CA", str(authority.root))
        assert play(provider, None, partial(says, script="id -un", user="user")) == "user"


def evaluate(task, *calls, **options):
    """The model makes each call, a tool's name with its arguments, and then stops."""

    def reply(messages, *_):
        turn = sum(message.role == "tool" for message in messages)
        output = (
            ModelOutput.for_tool_call("mockllm", *calls[turn])
            if turn < len(calls)
            else ModelOutput.from_content("mockllm", "Done.")
        )
        output.usage = ModelUsage()  # or Inspect would fetch a tokenizer
        return output

    model = get_model("mockllm/model", custom_outputs=reply)
    (log,) = inspect_ai.eval(task, model, display="none", log_realtime=False, **options)
    assert log.status == "success", log.error
    return log


def own_processes(mark):
    """Another worker may have a private server of its own."""
    worker = os.environ.get("PYTEST_XDIST_WORKER", "")
    found = []
    for pid in processes_with(mark):
        with contextlib.suppress(OSError):
            variables = Path(f"/proc/{pid}/environ").read_bytes()
            found += [pid] if not worker or f"WORKER={worker}\0".encode() in variables else []
    return found


@pytest.mark.parametrize("way", ["given", "private"])
def test_the_example_is_solved_and_leaves_only_records(provider, server, request, way):
    request.getfixturevalue(way)
    before = states(server)
    add = "import csv; print(sum(int(row['count']) for row in csv.DictReader(open('orders.csv'))))"
    shutil.copytree(CHECKOUT / "examples/inspect", "example")
    log = evaluate(
        "example/orders.py",
        ("python", {"code": f"import sys; sys.stdout = open('sum', 'w'); {add}"}),
        ("bash", {"command": "cp sum report/total.txt"}),
    )
    assert [sample.scores["wrote_total"].answer for sample in log.samples] == ["12", "40"]
    assert [state for id, state in states(server).items() if id not in before] == ["sealed"] * 2
    assert not own_processes("--template=inspect-private")


def test_kept_sandboxes_stay_until_the_cleanup_command(config, given, capsys):
    settings = SandboxEnvironmentSpec("cloche", config(environments={"default": {}, "b": {}}))
    task = inspect_ai.Task([Sample("Stop.", files={"b:note": "kept"})], sandbox=settings)
    log = evaluate(task, sandbox_cleanup=False)
    assert inspect_ai.log.read_eval_log(log.location).eval.sandbox == settings
    kept = {each["metadata"]["inspect_environment"]: each for each in live(given)}
    assert kept["b"]["id"] in capsys.readouterr().out
    assert kept["b"]["ends"][:10] > kept["b"]["started"][:10]
    read = given.post(f"/v1/sandboxes/{kept['b']['id']}/exec", {"command": ["cat", "note"]})
    assert read["stdout"] == "kept"
    colleague = given.server.client("operator", "colleague")
    spared = [given.sandbox(), colleague.sandbox(metadata={"inspect_task": "theirs"})]
    for words, left in (([kept["b"]["id"]], 3), ([], 2)):
        assert CliRunner().invoke(sandbox_command, ["cleanup", "cloche", *words]).exit_code == 0
        assert len(live(given)) == left
    for each in spared:
        each.kill()


HOLDER = """
import anyio, os, sys
from inspect_cloche import ClocheConfig, ClocheSandboxEnvironment as provider

async def main():
    for _ in range(2):  # at the given server, and then at a private one
        made = await provider.sample_init("test", ClocheConfig(life=2), {})
        print(made["default"].id, flush=True)
        os.environ.pop("CLOCHE_URL", None)
    sys.stdin.read()  # with the event loop blocked

anyio.run(main)
"""


def test_a_killed_evaluation_leaves_no_sandbox_server_or_token(package, server, private):
    client = server.operator
    env = os.environ | {"CLOCHE_URL": server.url, "CLOCHE_TOKEN": client.token}
    env["PYTHONPATH"] = str(package)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", HOLDER], env=env, **pipes) as holder:
        ids = [holder.stdout.readline().strip() for _ in range(2)]
        first_end = client.get(f"/v1/sandboxes/{ids[0]}")["ends"]
        wait_until(lambda: client.get(f"/v1/sandboxes/{ids[0]}")["ends"] > first_end)
        assert own_processes("--template=inspect-private")
        holder.kill()
    wait_until(lambda: not own_processes("inspect_cloche/minder.py"))
    assert not own_processes("--template=inspect-private")
    tokens = server.admin.get("/v1/tokens")["tokens"]
    assert {token["status"] for token in tokens if token["name"] == "inspect"} == {"revoked"}
    wait_until(lambda: {states(server)[id] for id in ids} == {"sealed"})
