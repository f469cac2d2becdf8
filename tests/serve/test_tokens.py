import json
import os
import pty
import re
import shutil
import sqlite3

import pytest
from support.host import CHECKOUT, wait_until
from support.serve import Client, Sandbox, Server


def test_a_token_is_stored_only_as_its_digest(server):
    token = server.operator.token
    assert re.fullmatch("e2b_[0-9a-f]{48}", token)
    server.operator.sandbox()
    stored = b"".join(path.read_bytes() for path in server.host.state.rglob("*") if path.is_file())
    assert token[4:].encode() not in stored
    assert server.anyone.get("/v1/me", headers={"X-API-KEY": token})["roles"] == ["operator"]


def test_a_token_expires(server):
    made = server.admin.post("/v1/tokens", {"name": "brief", "roles": ["auditor"], "expires_in": 1})
    client = Client(server, made["token"])
    assert client.get("/v1/me")["makers"] == ["admin"]
    wait_until(lambda: client.send("GET", "/v1/me").status == 401)
    assert "expired" in client.get("/v1/me", expect=401)["message"]


def test_revoking_ends_its_passes_and_open_streams(server):
    operator = server.operator
    created = operator.post("/sandboxes", {"templateID": "base"})
    other = operator.post("/sandboxes", {"templateID": "base"})
    by_pass = Sandbox(server.anyone, created["sandboxID"])
    by_pass.headers["X-Access-Token"] = other["envdAccessToken"]
    assert by_pass.send("GET", "/health").status == 401
    by_pass.headers["X-Access-Token"] = created["envdAccessToken"]
    assert by_pass.send("GET", "/health").status == 204
    Client(server, created["envdAccessToken"]).get("/v1/me", expect=401)

    connection = server.connect()
    path = f"/v1/runs/{by_pass.id}/events/stream"
    connection.request("GET", path, headers={"X-API-KEY": operator.token})
    stream = connection.sock.makefile("rb")
    assert b"200" in stream.readline()
    server.host.cloche("token", "revoke", operator.token)
    assert by_pass.send("GET", "/health").status == 401
    assert b'"type":"end"' not in stream.read()
    connection.close()
    actions = [entry["action"] for entry in server.ledger()]
    assert actions.count("token.create") == actions.count("token.revoke") == 1


def test_the_commands_name_their_remedies(user):
    assert "add --role" in user.cloche("token", "create", "ada", expect=2).stderr
    assert (
        "did you mean 'operator'"
        in user.cloche("token", "create", "ada", "--role=operater", expect=2).stderr
    )
    assert "no name" in user.cloche("token", "create", "a b", "--role=admin", expect=2).stderr
    words = ["token", "create", "ada", "--role", "Admin,auditor", "--project", "ML"]
    assert "cloche project set ml" in user.cloche(*words, expect=2).stderr
    assert "no project 'ml'" in user.cloche("ls", env={"CLOCHE_PROJECT": "ml"}, expect=2).stderr
    user.cloche("project", "set", "ml", "--sandboxes=7")
    user.cloche("project", "set", "ml", "--memory=1G")
    assert user.json(*words)["roles"] == ["admin", "auditor"]
    assert re.search(r"ada +ml +active", user.cloche("token", "ls").stdout)
    assert re.search(r"ml +7 +1G", user.cloche("project", "ls").stdout)
    assert (
        "share one key"
        in user.cloche("key", "rotate", env={"CLOCHE_PROJECT": "ml"}, expect=None).stderr
    )


def test_a_projects_records_outlive_a_change_of_key(user):
    user.cloche("project", "set", "ml")
    in_project = {"env": {"CLOCHE_PROJECT": "ml"}}
    user.inside("true", **in_project)
    user.cloche("ledger", "checkpoint", **in_project)
    user.cloche("key", "rotate")
    user.inside("true", **in_project)
    user.cloche("ledger", "checkpoint", **in_project)
    user.cloche("ledger", "verify", **in_project)
    assert user.json("ls")["runs"] == []


def test_the_first_start_on_a_terminal_prints_a_way_in(user):
    screen, terminal = pty.openpty()
    process = user.start(
        [user.program, "serve", "--listen=127.0.0.1:0", "--pool=0"], stderr=terminal
    )
    os.close(terminal)
    text = ""
    while "/mcp" not in text:
        text += os.read(screen, 4096).decode()
    url, token = re.search(r"(http://\S+)/#token=(e2b_\w+)", text).groups()
    me = user.call(["curl", "-sf", "-H", f"X-API-KEY: {token}", f"{url}/v1/me"]).stdout
    assert json.loads(me)["roles"] == ["admin", "operator", "evaluator", "auditor"]
    process.terminate()
    assert process.wait() == 0
    os.close(screen)
    with Server(user, "--pool=0") as again:
        assert (
            "e2b_" not in again.log.read_text() and "cloche token create" in again.log.read_text()
        )


@pytest.fixture
def stored(user):
    """A state folder with the first format's database."""
    fixture = CHECKOUT / "tests/fixtures/server-1"
    (user.state / "server/database").mkdir(parents=True)
    with sqlite3.connect(user.state / "server/database/server.sqlite") as database:
        database.executescript((fixture / "server.sql").read_text())
    database.close()
    shutil.copytree(fixture / "weights", user.state / "server/weights")
    for path in [user.state, *user.state.rglob("*")]:
        os.chown(path, user.uid, user.gid)
    return json.loads((fixture / "tokens.json").read_text())


def test_format_1_opens_whole(user, stored):
    with Server(user, "--pool=0") as server:
        owner = Client(server, stored["owner"])
        assert owner.get("/v1/me")["quota"]["sandboxes"] == 7
        assert {token["status"] for token in owner.get("/v1/tokens")["tokens"]} == {
            "active",
            "revoked",
        }
        Client(server, stored["revoked"]).get("/v1/me", expect=401)
        assert owner.sandbox(template="small").sh("echo $WORD") == "kept\n"
        assert owner.send("GET", "/v1/models/echo/api/model.bin").body == b"weights\n"
        assert owner.get("/v1/exports")["exports"][0]["status"] == "denied"


def test_a_newer_format_is_refused(user, stored):
    user.outside(f"sqlite3 {user.state}/server/database/server.sqlite 'PRAGMA user_version = 2'")
    assert "newer cloche; upgrade" in user.cloche("token", "ls", expect=2).stderr
