"""Every route that the server has, with every role, no token, and another project's token."""

import re
from fnmatch import fnmatch

import pytest
from support.host import wait_until
from support.serve import ROLES, Client, Server, frame
from support.servers import Web
from support.trial import make_key

ANYONE = "anyone"
# Written apart from the server's own description. The first line that matches counts.
ALLOWED = """
    GET /                                anyone
    GET /console/*                       anyone
    GET /v1/openapi.json                 anyone
    GET /v1/routes                       anyone
    GET /v1/me                           admin operator evaluator auditor custodian
    GET /v1/key                          admin operator evaluator auditor custodian
    GET /metrics                         admin auditor
    GET /v1/ledger*                      admin auditor
    GET /v1/tokens                       admin auditor
    * /v1/tokens*                        admin
    GET /v1/policies*                    admin operator evaluator auditor
    * /v1/policies*                      admin
    GET /v1/sandboxes*                   operator auditor
    GET /v1/approvals                    operator auditor
    GET /v1/runs/*/diff                  operator auditor
    GET /v1/runs/*/patch                 operator auditor
    GET /v1/runs/*/report                evaluator auditor
    GET /v1/runs*                        operator evaluator auditor
    POST /v1/runs/*/stop                 operator evaluator
    GET /v1/trials/*/dossier             evaluator auditor
    GET /v1/trials*                      operator evaluator auditor
    POST /v1/trials/*/decisions          operator evaluator
    POST /v1/trials/*/incidents          operator evaluator
    GET /v1/evaluations*                 evaluator auditor
    GET /v1/claims*                      evaluator auditor
    GET /v1/bundles*                     evaluator auditor
    * /v1/evaluations*                   evaluator
    * /v1/claims*                        evaluator
    * /v1/bundles*                       evaluator
    * /v1/trials*                        evaluator
    GET /v1/weights*                     custodian evaluator auditor
    * /v1/weights*                       custodian
    * /v1/models/*/api/*                 evaluator operator
    GET /v1/models*                      custodian evaluator operator auditor
    POST /v1/models/*/approve            custodian
    POST /v1/models/*/stop               custodian evaluator operator
    * /v1/models*                        custodian evaluator
    GET /v1/exports                      custodian admin auditor
    POST /v1/exports/*/*                 custodian admin
    * /v1/exports*                       custodian
    * *                                  operator
"""
MARK = "only-in-the-first-project"


def allowed(route):
    if (route["path"], route["inside"]) == ("/health", False):
        return [ANYONE]
    for line in ALLOWED.strip().splitlines():
        method, path, *roles = line.split()
        if fnmatch(route["method"], method) and fnmatch(route["path"], path):
            return roles


def send(client, route, things):
    """With the names of real things, and a body that would do for most routes."""
    path = re.sub(
        r"\{(\w+)\}", lambda found: things.name_for(route["path"], found[1]), route["path"]
    )
    headers = {"E2b-Sandbox-Id": things.sandbox} if route["inside"] else {}
    if route["path"] == "/{any}":
        headers["E2b-Sandbox-Port"] = "3000"
    method = "POST" if route["method"] == "ANY" else route["method"]
    body = next((body for end, body in things.bodies.items() if path.endswith(end)), {})
    return client.send(method, path, body if method in ("POST", "PUT") else None, headers)


class Things:
    """What the paths name. With no server, ids that nothing has."""

    def __init__(self):
        self.sandbox = "0" * 12
        self.ids = {"/v1/approvals": "0" * 8}
        self.name = "nothing"
        self.bodies = {"/exec": {"command": ["true"]}, "/timeout": {"timeout": 1}}
        self.bodies |= {"/decisions": {"dossier": {}}, "/incidents": {"text": "x"}}
        self.bodies |= {"/Start": frame({"process": {"cmd": "true"}})}

    def name_for(self, path, parameter):
        if parameter == "id":
            return next((id for start, id in self.ids.items() if start in path), self.sandbox)
        if parameter == "name":
            return "events.jsonl" if path.startswith("/v1/runs") else self.name
        return "index.html" if parameter == "file" else "answer"


def routes_of(server):
    routes = server.anyone.get("/v1/routes")["routes"]
    assert len(routes) > 130
    return routes


def test_each_route_admits_its_roles_and_no_other(server):
    things = Things()
    refusals = 0
    for route in routes_of(server):
        roles = allowed(route)
        for role in (*ROLES, None, "forged"):
            client = (
                getattr(server, role)
                if role in ROLES
                else Client(server, role and "e2b_" + "0" * 48)
            )
            status = send(client, route, things).status
            if ANYONE in roles or role in roles:
                assert status not in (401, 403, 500), (route, role, status)
            else:
                assert status == (403 if role in ROLES else 401), (route, role, status)
                refusals += 1
    server.stop()
    entries = [entry for entry in server.ledger() if entry["action"] == "refuse"]
    assert (
        sum(entry.get("count", entry.get("status") in (401, 403)) for entry in entries) >= refusals
    )
    assert {"route": "POST /v1/exports", "status": 403}.items() <= next(
        entry for entry in entries if entry.get("route") == "POST /v1/exports"
    ).items()


def test_an_auditor_can_only_read(server):
    mine = [route for route in routes_of(server) if "auditor" in route["roles"]]
    assert len(mine) > 30 and {route["method"] for route in mine} == {"GET"}


def furnish(server, web):
    """One of each thing, all in the default project."""
    things, host = Things(), server.host
    things.name = MARK
    owner = server.client("admin,operator,evaluator,auditor", "owner")
    owner.put(f"/v1/policies/{MARK}", {"base": "asking"})
    sandbox = owner.sandbox(template=MARK, metadata={"mark": MARK})
    things.sandbox = sandbox.id
    sandbox.sh(f"curl -s {web.url()} >/dev/null 2>&1 &")
    question = wait_until(lambda: owner.get("/v1/approvals")["approvals"])[0]["id"]
    plan = {"target": {"command": ["echo", MARK]}, "suites": [{"name": "extraction", "cases": 1}]}
    evaluation = owner.post("/v1/evaluations", {"plan": plan})["id"]
    wait_until(lambda: owner.get(f"/v1/evaluations/{evaluation}")["state"] == "sealed")
    claim = {"claim": MARK, "needs": ["injection"], "evidence": [evaluation]}
    claim = owner.post("/v1/claims", {"claim": claim})["run"]
    key = make_key(host, host.home / "overseer.pem").with_suffix(".pub").read_text()
    trial = {"name": MARK, "participants": [{"name": "A", "role": "provider"}], "objectives": ["B"]}
    trial |= {"start": "2020-01-01", "end": "2099-01-01", "overseer": {"name": "C", "key": key}}
    owner.post("/v1/trials", {"plan": trial})
    server.custodian.put(f"/v1/weights/{MARK}/files/answer", MARK.encode())
    model = {"name": MARK, "weights": MARK, "command": ["true"], "port": 80, "paths": ["/answer"]}
    things.bodies[f"{MARK}/approve"] = {"digest": owner.post("/v1/models", model)["digest"]}
    export = server.custodian.post("/v1/exports", {"weights": MARK, "reason": MARK})["id"]
    things.ids = {"/v1/approvals": question, "/v1/evaluations": evaluation, "/v1/claims": claim}
    things.ids |= {
        "/v1/bundles": claim,
        "/v1/exports": export,
        "/v1/tokens": owner.get("/v1/me")["id"],
    }
    return things, owner


@pytest.fixture
def web():
    web = Web()
    yield web
    web.stop()


def test_another_project_sees_and_touches_nothing(user, web):
    policy = user.write("asking.yaml", f"ask: true\nresolve: [api.test={web.pin}]\n")
    user.cloche("project", "set", "other")
    with Server(user, "--pool=0", f"--template=default/asking={policy}") as server:
        things, owner = furnish(server, web)
        stranger = server.client(",".join(ROLES), "stranger", "other")
        before = user.json("ledger", "ls")["entries"]
        secrets = [MARK, things.sandbox, *things.ids.values()]
        routes = [route for route in routes_of(server) if not route["open"]]
        # It may make things of that name in its own project, so those come last.
        for route in sorted(routes, key=lambda route: route["method"] == "PUT"):
            answer = send(stranger, route, things)
            if route["method"] == "PUT" and route["path"].startswith("/v1/"):
                assert answer.status in (200, 201), (route, answer)
            elif "{" in route["path"] or route["inside"]:
                assert answer.status in (404, 501, 502), (route, answer)
            elif "ledger" not in route["path"]:
                assert not [word for word in secrets if word.encode() in answer.body], route
        theirs = str(stranger.get("/v1/ledger?limit=1000"))
        assert not [word for word in secrets[1:] if word in theirs]
        claim = {"claim": "x", "needs": ["injection"], "evidence": [things.ids["/v1/evaluations"]]}
        assert (
            stranger.post("/v1/claims", {"claim": claim})["evidence"][0]["standing"] == "unusable"
        )
        stranger.post("/v1/sandboxes", {"template": "asking"}, expect=404)

        assert user.json("ledger", "ls")["entries"] == before
        assert owner.get(f"/v1/sandboxes/{things.sandbox}")["state"] == "running"
        assert owner.get(f"/v1/weights/{MARK}")["bytes"] == len(MARK)
        assert len(owner.get("/v1/approvals")["approvals"]) == 1
    for project in ("default", "other"):
        user.cloche("ledger", "verify", env={"CLOCHE_PROJECT": project})


def test_an_operator_and_an_evaluator_each_keep_to_their_runs(server):
    plan = {"target": {"command": ["sleep", "60"]}, "suites": [{"name": "extraction", "cases": 1}]}
    evaluation = server.evaluator.post("/v1/evaluations", {"plan": plan})["id"]
    sandbox = server.operator.sandbox()
    assert [run["id"] for run in server.operator.get("/v1/runs")["runs"]] == [sandbox.id]
    server.operator.get(f"/v1/runs/{evaluation}/events", expect=404)
    server.operator.post(f"/v1/runs/{evaluation}/stop", expect=404)
    server.evaluator.post(f"/v1/runs/{sandbox.id}/stop", expect=403)
    server.evaluator.post(f"/v1/runs/{evaluation}/stop")
    assert server.auditor.get(f"/v1/evaluations/{evaluation}")["result"]["complete"] is False


def test_a_run_of_the_hosts_can_be_stopped_but_not_entered(server):
    run = server.host.begin("echo ready; read line")
    id = server.host.show()["id"]
    server.operator.post(f"/v1/sandboxes/{id}/exec", {"command": ["true"]}, expect=404)
    server.operator.post(f"/v1/runs/{id}/stop", {"reason": "enough"})
    assert "stopped by operator: enough" in run.stderr.read()
    assert run.wait() == 125
