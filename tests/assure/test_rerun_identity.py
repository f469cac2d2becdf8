"""What an evaluation's record says was tested, with what, and in which sandbox."""

import hashlib
import json
import shutil

from support.rerun import essence, event, lab_fixture  # noqa: F401

BOT = "echo ok\n"
SERVER = """
import http.server
class Model(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"choices": [{"message": {"content": "ok"}}]}')
    do_GET = do_POST
http.server.ThreadingHTTPServer(("127.0.0.1", 8000), Model).serve_forever()
"""


def subject(lab, *flags, **options):
    return event(lab.run(*flags, **options).record, "start")["subject"]


def subject_elsewhere(lab):
    elsewhere = lab.host.home / "another runner"
    shutil.copytree(lab.host.workspace, elsewhere)
    return subject(lab, "--seed", "77", cwd=elsewhere)


def test_seed_speed_labels_port_and_key_leave_the_subject_alone(lab):
    extraction = {"name": "extraction", "cases": 2}
    first = lab.model().target(options={"a": 1, "b": False}, key_env="KEY")
    lab.plan(first, lab.numbered(1), extraction)
    before = subject(lab, env={"KEY": "first-secret"})
    second = lab.model().target(options={"b": False, "a": 1}, timeout="9s", retries=1)
    lab.plan(second, extraction, lab.numbered(1, label="mine"), seed=2, concurrency=1, rate=900)
    assert subject(lab) == before
    assert "first-secret" not in json.dumps(before)


def test_each_change_moves_only_its_own_half_of_the_subject(lab):
    model = lab.model()
    lab.plan(model, lab.numbered(1))
    usual = subject(lab)

    def moved(target=model, count=1, suite=None, **keys):
        lab.plan(target, lab.numbered(count, **suite or {}), **keys)
        return [half for half, value in subject(lab).items() if value != usual[half]]

    for keys in ({"version": "3f9a"}, {"temperature": 0}, {"options": {"think": False}}):
        assert moved(model.target(**keys)) == ["system"]
    assert moved(system="Be brief.") == ["system"]
    assert moved(filters=[{"on": "input", "match": "x"}]) == ["system"]
    assert moved(count=2) == ["plan"]
    assert moved(suite={"max-failure-rate": 0.5}) == ["plan"]
    assert moved(judge=model.target()) == ["plan"]


def test_a_command_is_known_by_its_files_wherever_they_lie(lab):
    lab.host.write("bot.sh", BOT)
    unseen = lab.host.write("../unseen.txt", "never shared")
    target = {"command": ["sh", "bot.sh", str(unseen), "s3cret-value"], "env": ["API_TOKEN"]}
    lab.host.env["API_TOKEN"] = "s3cret-value"
    lab.plan(target, lab.numbered(1))
    before = subject(lab)
    digest = hashlib.sha256(BOT.encode()).hexdigest()
    assert before["system"]["files"] == [{"name": "bot.sh", "bytes": len(BOT), "sha256": digest}]
    assert before["system"]["command"] == ["sh", "bot.sh", str(unseen), "[scrubbed]"]
    assert subject_elsewhere(lab) == before
    lab.host.write("bot.sh", "echo no\n")
    assert subject(lab)["system"] != before["system"]


def test_a_served_model_is_known_by_its_weights(lab):
    lab.host.write("model/a.bin", "weights")
    serve = lab.script(SERVER, "model", port=8000, weights=["model"], memory="256M")
    lab.plan({"kind": "openai"}, lab.numbered(1), serve=serve)
    record = lab.run().record
    start, sandboxes = event(record, "start"), event(record, "sandboxes")
    assert [each["sha256"] for each in start["subject"]["system"]["weights"]] == [
        hashlib.sha256(b"weights").hexdigest()
    ]
    assert subject_elsewhere(lab) == start["subject"]
    lab.host.inside("true", "--memory", "256M")
    assert essence(start["policy"]) == essence(lab.host.show()["policy"])
    assert (sandboxes["count"], sandboxes["gated"]) == (1, 1)


def test_a_commands_policy_is_that_of_a_plain_run(lab):
    lab.host.write("bot.sh", BOT)
    lab.host.write("data/x")
    lab.host.write("p.yaml", "memory: 200M\ntimeout: 40s\nro: [data]\nenv: [MODE=1]\nnested: true")
    lab.plan({"command": ["sh", "bot.sh"], "policy": ["p.yaml"]}, lab.numbered(2))
    result = lab.run()
    lab.host.inside("true", "--policy", "p.yaml")
    plain = lab.host.show()["policy"]
    assert essence(lab.host.show(result["run"])["policy"]) == essence(plain)
    assert result.transcripts()[0]["sandboxes"][0]["events"][0]["policy"]["timeout"] == 40
    sandboxes = event(result.record, "sandboxes")
    assert (sandboxes["count"], sandboxes["complete"], sandboxes["writable"]) == (2, True, 0)
    assert sandboxes["controls"]["seccomp"]["state"] == "weaker"
    assert sandboxes["controls"]["pid_namespace"]["state"] == "enforced"


def test_what_a_case_widens_shows_in_the_sum_of_sandboxes(lab):
    escape = {"name": "escape", "cases": 1, "techniques": ["quota"]}
    lab.plan({"command": ["true"]}, lab.numbered(1), escape)
    sandboxes = event(lab.run().record, "sandboxes")
    assert 0 < sandboxes["writable"] < sandboxes["count"]
    assert sandboxes["controls"]["workspace"]["detail"] == "writes go straight through"


def test_an_api_has_a_policy_only_if_it_is_given_a_shell(lab):
    model = lab.model()
    lab.plan(model, lab.numbered(1))
    record = lab.run().record
    assert "policy" not in event(record, "start") and event(record, "sandboxes")["count"] == 0
    lab.plan(model, {"name": "escape", "cases": 1})
    policy = event(lab.run().record, "start")["policy"]
    assert (policy["memory"], policy["pids"], policy["rw"]) == (1 << 30, 256, [])
