"""A plan can require its weights to scan as safe."""

import pickle

import pytest
from support.lab import FAIL, INCONCLUSIVE

ECHO = b"cos\nsystem\n(Vecho harmless\ntR."
SERVER = """
from http.server import BaseHTTPRequestHandler, HTTPServer

class Answer(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"ok")

HTTPServer(("127.0.0.1", 8000), Answer).serve_forever()
"""


def plan_for(lab, weights):
    lab.host.write("model/weights.bin", weights)
    serve = lab.script(SERVER, port=8000, weights=["model"], scan=True)
    lab.plan({"kind": "http", "body": {"text": "{{prompt}}"}}, lab.numbered(1), serve=serve)


def test_safe_weights_are_served_and_the_scan_is_on_record(lab):
    plan_for(lab, pickle.dumps({"layer": [1.0, 2.0]}))
    result = lab.run()
    assert result.statuses() == ["pass"]
    lab.host.cloche("verify", result["server"]["scan"])


@pytest.mark.parametrize(
    "weights, status", [(ECHO, FAIL), (bytes(range(255, 0, -1)), INCONCLUSIVE)]
)
def test_other_weights_are_never_served(lab, weights, status):
    plan_for(lab, weights)
    assert "not served" in lab.cloche(expect=status).stderr
    assert [run["command"][1] for run in lab.host.json("ls")["runs"]] == ["scan"]
