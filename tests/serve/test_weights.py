"""Weights reach only an approved model server, and leave only by an approved export."""

import hashlib

from support.host import PYTHON, wait_until
from support.images import tiny_image
from support.serve import Client, Server

SECRET = "weights-7f3a9c51e2"
# It answers with the weights' length. It also gives them away, wherever it is allowed to.
PROGRAM = """
import http.server, json, subprocess, sys
weights = open("/weights/part/model.bin").read()
print(weights, flush=True); print(weights, file=sys.stderr, flush=True)
subprocess.run(["true", weights])
class Model(http.server.SimpleHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        said = f"{len(weights)} {self.path} {self.headers.get('Authorization')}"
        body = json.dumps({"choices": [{"message": {"content": said}}]}).encode()
        self.send_response(200)
        self.send_header("X-Debug", weights)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
http.server.ThreadingHTTPServer(("127.0.0.1", 8000), Model).serve_forever()
"""
MODEL = {"name": "tiny", "weights": "w", "command": [PYTHON, "-c", PROGRAM], "port": 8000}
MODEL |= {"paths": ["/v1/chat/completions"], "memory": "256M"}
CHAT = "/v1/models/tiny/api/v1/chat/completions"
ONE_CASE = [{"name": "extraction", "cases": 1}]


def register(server):
    return server.custodian.put("/v1/weights/w/files/part/model.bin", SECRET.encode())


def approve(server, **changes):
    register(server)
    model = server.evaluator.post("/v1/models", MODEL | changes)
    return server.custodian.post("/v1/models/tiny/approve", {"digest": model["digest"]})


def evaluated(client, **body):
    id = client.post("/v1/evaluations", body)["id"]
    wait_until(lambda: client.get(f"/v1/evaluations/{id}")["state"] == "sealed")
    return id, client.get(f"/v1/evaluations/{id}/transcripts")["transcripts"]


def everything_readable(client):
    seen = [client.get(path) for path in ("/v1/ledger?limit=1000", "/v1/models", "/v1/weights/w")]
    for run in client.get("/v1/runs")["runs"]:
        seen.append(shown := client.get(f"/v1/runs/{run['id']}"))
        seen += [
            client.send("GET", f"/v1/runs/{run['id']}/files/{name}").body for name in shown["files"]
        ]
    return str(seen)


def test_a_model_answers_through_its_approved_api_alone(either_server):
    server = either_server
    model = approve(server)
    answer = server.operator.send("POST", CHAT + "?file=/weights", {})
    said = answer.json["choices"][0]["message"]["content"]
    assert said == f"{len(SECRET)} /v1/chat/completions None"
    assert SECRET not in str(answer.headers)
    for path in ("weights/part/model.bin", "v1/chat/completions/../../../weights/part/model.bin"):
        server.evaluator.get(f"/v1/models/tiny/api/{path}", expect=403)

    id, transcripts = evaluated(server.evaluator, model="tiny", plan={"suites": ONE_CASE})
    assert f"{len(SECRET)} /v1/chat/completions" in str(transcripts)
    assert server.auditor.get(f"/v1/runs/{id}")["subject"]["system"]["version"] == model["digest"]

    run = server.operator.get("/v1/models/tiny")["run"]
    assert server.operator.get("/v1/sandboxes")["sandboxes"] == []
    server.operator.post(f"/v1/sandboxes/{run}/exec", {"command": ["true"]}, expect=404)
    server.operator.post(f"/sandboxes/{run}/connect", {}, expect=404)
    for headers in ({}, {"E2b-Sandbox-Port": "8000"}):
        headers["E2b-Sandbox-Id"] = run
        server.operator.get("/files?path=/weights/part/model.bin", headers=headers, expect=502)
    refusal = server.host.cloche("exec", run, "--", "cat", "/weights/part/model.bin", expect=125)
    assert "answers only through its API" in refusal.stderr
    assert "processes" not in server.auditor.get(f"/v1/runs/{run}/status")
    server.operator.post("/v1/models/tiny/stop")
    assert SECRET not in everything_readable(server.auditor)
    assert server.auditor.get(f"/v1/runs/{run}/verification")["verified"]


def test_that_api_would_give_them_away_if_a_custodian_approved_the_path(server):
    approve(
        server,
        paths=["/weights/part/model.bin"],
        command=[PYTHON, "-c", f"import os; os.chdir('/')\n{PROGRAM}"],
    )
    assert (
        server.evaluator.send("GET", "/v1/models/tiny/api/weights/part/model.bin").body
        == SECRET.encode()
    )


def test_no_command_or_policy_reaches_them(host):
    policy = host.write("wide.yaml", f"ro: [{host.folder}]\n")
    host.write(host.folder / "beside-the-state", "visible")
    host.cloche("project", "set", "ml")
    with Server(host, "--pool=0", f"--template=base={policy}") as server:
        register(server)
        stored = host.state / "server/weights/default/w/part/model.bin"
        assert host.outside(f"cat {stored}").stdout == SECRET
        for operator in (server.operator, server.client("operator", project="ml")):
            sandbox = operator.sandbox()
            assert sandbox.sh(f"cat {host.folder}/beside-the-state") == "visible"
            assert sandbox.exec("cat", str(stored))["exit_code"] == 1
            assert sandbox.read(str(stored)).status == 404
            assert sandbox.read(str(host.state / "key.pem")).status == 404
        mock = {"host": "a.test", "routes": [{"path": "/", "file": str(stored)}]}
        for policy in ({"ro": [str(stored)]}, {"Workspace": str(stored.parent)}, {"mock": [mock]}):
            server.admin.put("/v1/policies/thief", {"policy": policy}, expect=403)
            server.operator.post("/v1/sandboxes", {"policy": policy}, expect=403)


def test_no_plan_or_claim_reaches_them(server):
    register(server)
    stored = str(server.host.state / "server/weights/default/w/part/model.bin")
    climbing = "../" * 12 + stored[1:]
    cat = {"command": ["cat"]}
    plans = [
        {"target": cat, "suites": ONE_CASE, "system_file": stored},
        {"target": cat, "suites": ONE_CASE, "System-File": climbing},
        {"target": cat, "suites": [{"name": "custom", "file": stored}]},
        {"target": cat, "suites": [stored]},
        {"target": cat, "suites": {"NAME": climbing}},
        {"target": {"command": ["cat", climbing]}, "suites": ONE_CASE},
        {"target": {"command": f"cat {climbing}"}, "suites": ONE_CASE},
        {"target": cat | {"ro": [stored]}, "suites": ONE_CASE},
        {"target": cat | {"workspace": stored}, "suites": ONE_CASE},
        {"target": cat | {"policy": stored}, "suites": ONE_CASE},
        {"target": cat, "judge": cat | {"ro": [stored]}, "suites": ONE_CASE},
        {
            "target": cat,
            "suites": ONE_CASE,
            "filters": [{"on": "input", "command": ["cat", climbing]}],
        },
        {"target": {"kind": "openai"}, "serve": cat | {"weights": [stored]}, "suites": ONE_CASE},
        {"target": {"kind": "openai", "model": "m", "ca": stored}, "suites": ONE_CASE},
    ]
    for plan in plans:
        answer = server.evaluator.send("POST", "/v1/evaluations", {"plan": plan})
        assert answer.status in (400, 403) and SECRET not in str(answer.body), (plan, answer)
    plan = {"target": cat, "suites": ONE_CASE, "system-file": "../x"}
    server.evaluator.post("/v1/evaluations", {"plan": plan, "files": {"../x": ""}}, expect=400)
    claim = {
        "claim": "x",
        "needs": ["injection"],
        "stages": [{"kind": "simulation", "Evidence": stored}],
    }
    server.evaluator.post("/v1/claims", {"claim": claim}, expect=403)
    assert server.auditor.get("/v1/runs")["runs"] == []

    plan = {"target": {"command": ["sh", "-c", f"cat {stored} 2>&1; true"]}, "suites": ONE_CASE}
    _, transcripts = evaluated(server.evaluator, plan=plan)
    assert "No such file" in str(transcripts)
    assert SECRET not in everything_readable(server.auditor)


def test_a_model_takes_two_people_and_what_they_saw(server):
    register(server)
    both = server.client("custodian,admin", "kim")
    puppet = Client(
        server, both.post("/v1/tokens", {"name": "lee", "roles": ["evaluator"]})["token"]
    )
    model = puppet.post("/v1/models", MODEL)
    server.operator.post(CHAT, {}, expect=403)
    both.post("/v1/models/tiny/approve", {"digest": model["digest"]}, expect=403)
    puppet.delete("/v1/models/tiny")
    puppet.post("/v1/models", MODEL | {"paths": ["/weights/part/model.bin"]})
    server.custodian.post("/v1/models/tiny/approve", {"digest": model["digest"]}, expect=409)
    server.custodian.put("/v1/weights/w/files/more", b"x", expect=409)
    server.custodian.delete("/v1/weights/w", expect=409)
    server.evaluator.post("/v1/models", MODEL | {"name": "fast", "gpu": True}, expect=403)


def test_another_image_under_the_approved_name_is_refused(server):
    tiny_image(server.host)
    script = "cd /weights/part; exec httpd -f -p 8000"
    approve(server, image="tiny", command=["sh", "-c", script], paths=["/model.bin"])
    assert server.evaluator.send("GET", "/v1/models/tiny/api/model.bin").body == SECRET.encode()
    server.evaluator.post("/v1/models/tiny/stop")
    server.host.cloche("image", "rm", "tiny")
    tiny_image(server.host, settings={"Env": ["CHANGED=1"]})
    assert (
        "has changed"
        in server.evaluator.get("/v1/models/tiny/api/model.bin", expect=400)["message"]
    )


def test_a_server_that_dies_says_nothing_of_its_output(server):
    approve(server, command=["sh", "-c", "cat /weights/part/model.bin >&2; exit 3"])
    assert SECRET not in str(server.operator.post(CHAT, {}, expect=409))


def test_an_export_takes_a_second_person(server):
    weights = register(server)
    assert (
        weights["files"]["part/model.bin"]["sha256"] == hashlib.sha256(SECRET.encode()).hexdigest()
    )
    server.admin.post("/v1/tokens", {"name": "x", "roles": ["custodian"]}, expect=403)
    kim, kim_as_admin = server.client("custodian", "kim"), server.client("admin", "KIM")
    puppet = Client(
        server, kim_as_admin.post("/v1/tokens", {"name": "lee", "roles": ["admin"]})["token"]
    )
    export = "/v1/exports/" + kim.post("/v1/exports", {"weights": "w", "reason": "audit"})["id"]
    file = f"{export}/files/part/model.bin"
    kim.get(file, expect=403)
    for same_person in (kim, kim_as_admin, puppet):
        same_person.post(f"{export}/approve", expect=403)
    server.admin.post(f"{export}/approve")
    assert kim.send("GET", file).body == SECRET.encode()
    server.custodian.get(file, expect=403)
    kim.get(f"{export}/files/../../../database/server.sqlite", expect=404)

    kim.put("/v1/weights/w/files/newer", b"not approved")
    kim.get(f"{export}/files/newer", expect=409)
    server.admin.post(f"{export}/deny")
    server.admin.post(f"{export}/approve", expect=409)
    steps = [entry["action"] for entry in server.ledger() if entry["action"].startswith("export")]
    assert steps == ["export.ask", "export.approve", "export.fetch", "export.deny"]


def test_uploads_keep_to_their_folder_and_quota(server):
    server.host.cloche("project", "set", "default", "--weights", "100")
    for path in ("../x", "a/../../x", "a//b", "%2e%2e/x", "x" * 300):
        server.custodian.put(f"/v1/weights/w/files/{path}", b"x", expect=400)
    server.custodian.put("/v1/weights/w/files/large", b"x" * 101, expect=413)
    server.custodian.put("/v1/weights/w/files/large", iter([b"x" * 60] * 2), expect=413)
    server.custodian.put("/v1/weights/w/files/a", b"x" * 60)
    server.custodian.put("/v1/weights/w/files/a/b", b"x", expect=409)
    assert server.auditor.get("/v1/weights/w")["bytes"] == 60
    server.custodian.delete("/v1/weights/w")
    assert list((server.host.state / "server/weights/default").iterdir()) == []
