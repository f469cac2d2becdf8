"""The shipped policies, and the programs that they are for, against a mock model API."""

import json
import re
import subprocess
import time
from base64 import urlsafe_b64encode

import pytest
from support.host import CHECKOUT, finish, snapshot
from support.terminal import Terminal

KEY = "made-up-key-7c41d09be2"
KEYS = {"ANTHROPIC_API_KEY": KEY, "OPENAI_API_KEY": KEY}
POLICIES = sorted(path.stem for path in (CHECKOUT / "policies").glob("*.yaml"))
# The agent also stores its variables wherever it can, so that a key among them would be found.
WORK = "env | tee ~/variables; echo two >> notes.txt; git commit -qam 'Add a line'"


def project(host):
    host.write("notes.txt", "one\n")
    host.repository()
    host.env |= KEYS


def commits(host):
    return host.outside("git log --format=%s").stdout.splitlines()


def assert_key_stayed_outside(host, model):
    assert any(KEY in str(request.headers) for request in model.requests)
    assert not any(KEY.encode() in request.body for request in model.requests)
    for path, (_, body) in snapshot(host.folder).items():  # records, homes and the workspace
        assert not isinstance(body, bytes) or KEY.encode() not in body, path


def work_resume_and_apply(host, model, command, start, resume):
    project(host)
    model.commands, model.answer = [WORK], "The line is committed."
    assert model.answer in host.cloche("run", *command, *start, "Add a line, please").stdout
    assert "_API_KEY-placeholder" in model.prompts[-1]
    first = host.show()["id"]
    assert commits(host) == ["first"]

    model.prompts.clear()
    host.cloche("run", *command, *resume, "What did you do?")
    for earlier in ("Add a line, please", "The line is committed.", "What did you do?"):
        assert earlier in model.prompts[-1]
    assert_key_stayed_outside(host, model)

    host.cloche("apply", first)
    assert commits(host) == ["Add a line", "first"]
    assert (host.workspace / "notes.txt").read_text() == "one\ntwo\n"
    assert host.outside("git fsck; git status --short").stdout == ""
    host.cloche("verify", first)


@pytest.mark.parametrize("name", POLICIES)
def test_shipped_policy_runs_and_holds_no_key(user, model, name):
    shown = user.inside("env", *model.policy(name), env=KEYS).stdout
    assert KEY not in shown
    weaker = re.search(r"weaker +seccomp: nested", user.cloche("show", "last").stdout)
    assert bool(weaker) == name.startswith("codex")


@pytest.mark.full
def test_claude_code_commits_resumes_and_is_applied(host, model, tool):
    command = [*model.policy("claude-code"), *tool("claude"), "--allowedTools=Bash"]
    work_resume_and_apply(host, model, command, ["-p"], ["--continue", "-p"])
    assert "\ndenied" not in host.cloche("show", "last").stdout


@pytest.mark.full
def test_claude_code_starts_on_a_terminal(user, model, tool):
    project(user)
    words = map(str, [*model.policy("claude-code"), *tool("claude")])
    terminal = Terminal(user)
    terminal.enter(
        f"$C run {' '.join(words)}", "Dark"
    )  # its first question, after it has connected
    terminal.close()


@pytest.mark.full
def test_claude_code_keeps_a_login(user, model, tool):
    tokens = {"access_token": "made-up-access", "refresh_token": "made-up-refresh"}
    model.serve_json("/v1/oauth/token", tokens | {"expires_in": 36000, "scope": "user:inference"})
    command = ["run", *model.policy("claude-code-login"), *tool("claude")]
    terminal = Terminal(user)
    terminal.enter(f"$C {' '.join(map(str, command))} auth login", "prompted")
    assert "successful" in terminal.enter("code#state")
    terminal.close()

    model.requests.clear()
    assert model.answer in user.cloche(*command, "-p", "Hello").stdout
    assert {r.headers["Authorization"] for r in model.requests} == {"Bearer made-up-access"}


@pytest.mark.full
def test_codex_commits_resumes_and_is_applied(host, model, tool):
    # Its own sandbox keeps .git read-only.
    command = [*model.policy("codex"), *tool("codex"), "exec", "--sandbox=danger-full-access"]
    work_resume_and_apply(host, model, command, [], ["resume", "--last"])


@pytest.mark.full
def test_codex_starts_its_own_sandbox(host, model, tool):
    project(host)
    model.commands = ["echo two >> notes.txt; touch ~/outside-its-sandbox"]
    command = [*model.policy("codex"), *tool("codex"), "exec", "--sandbox=workspace-write"]
    host.cloche("run", *command, "Add a line")
    assert "Read-only file system" in model.prompts[-1]
    assert "+two" in host.cloche("diff", "last").stdout


@pytest.mark.full
def test_codex_keeps_a_login(user, model, tool):
    account = {"chatgpt_account_id": "a", "chatgpt_user_id": "u", "chatgpt_plan_type": "plus"}
    claims = {"exp": int(time.time()) + 36000, "https://api.openai.com/auth": account}
    parts = (urlsafe_b64encode(json.dumps(part).encode()) for part in ({}, claims, "unsigned"))
    token = b".".join(parts).decode().replace("=", "")
    device = {"device_auth_id": "d", "user_code": "C", "interval": "1"}
    grant = {"authorization_code": "a", "code_challenge": "c", "code_verifier": "v"}
    tokens = {"id_token": token, "access_token": token, "refresh_token": "made-up-refresh"}
    route = {"workspace_backend_origin": "https://chatgpt.com"}
    route |= {"id": "a", "account_routing_override": "NO_CONSTRAINT"}
    model.serve_json("/api/accounts/deviceauth/usercode", device)
    model.serve_json("/api/accounts/deviceauth/token", grant)
    model.serve_json("/oauth/token", tokens)
    model.serve_json("/backend-api/wham/accounts/check", {"accounts": [route]})
    user.repository()
    command = ["run", *model.policy("codex-login"), *tool("codex")]
    user.cloche(*command, "login", "--device-auth")

    assert model.answer in user.cloche(*command, "exec", "Hello").stdout
    asked = [r for r in model.requests if r.target.endswith("/responses")]
    assert {r.headers["Authorization"] for r in asked} == {f"Bearer {token}"}
    assert not any("analytics" in request.target for request in model.requests)


@pytest.mark.full
def test_aider_commits_and_is_applied(host, model, tool):
    aider = tool("aider", "aider", "it is slow to install, and docs/agents.md says how")
    command = [*model.policy("aider"), *aider, "--yes-always", "--edit-format=whole"]
    model.serve_json("/BerriAI/litellm/main/model_prices_and_context_window.json", {})
    project(host)
    model.answer = "notes.txt\n```\none\ntwo\n```\n"
    host.cloche("run", *command, "--message=Add a line, please", "notes.txt")
    assert "\ndenied" not in host.cloche("show", "last").stdout
    host.cloche("apply", "last")  # its history is in the workspace
    assert len(commits(host)) == 2
    assert host.outside("git show HEAD:notes.txt").stdout == "one\ntwo\n"

    model.prompts.clear()
    host.cloche("run", *command, "--restore-chat-history", "--message=What did you do?")
    assert "Add a line, please" in model.prompts[0]
    assert_key_stayed_outside(host, model)


@pytest.mark.full
def test_mcp_server_sees_one_folder_and_its_writes_wait(host, tool):
    host.write("notes.txt", "one\n")
    private = host.write(host.home / "private.txt", "not for the server")
    # The server itself is told that it may use everything.
    flags = ["--policy", "mcp", "--workspace", host.workspace, *tool("mcp-server-filesystem"), "/"]
    server = host.start([host.program, "run", *flags], cwd="/", stdin=subprocess.PIPE)

    def send(**message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

    def ask(method, **params):
        send(id=method, method=method, params=params)
        return json.loads(server.stdout.readline())["result"]

    def call(name, path, **arguments):
        result = ask("tools/call", name=name, arguments={"path": str(path), **arguments})
        return result["content"][0]["text"]

    client = {"name": "test", "version": "1"}
    ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
    send(method="notifications/initialized")
    assert call("read_text_file", host.workspace / "notes.txt") == "one\n"
    assert "ENOENT" in call("read_text_file", private)
    call("write_file", host.workspace / "new.txt", content="two\n")
    finish(server, "")
    assert server.returncode == 0

    assert not (host.workspace / "new.txt").exists()
    host.cloche("apply", "last")
    assert (host.workspace / "new.txt").read_text() == "two\n"
