import subprocess
import sys
from pathlib import Path

from support.serve import ROLES, Server

CHECKS = "not_a_server_error,response_schema_conformance,content_type_conformance"


def test_schemathesis_finds_no_5xx(user, tmp_path):
    user.cloche("project", "set", "default", "--sandboxes=20")
    with Server(user, "--pool=0") as server:
        client = server.client(",".join(ROLES), "tester")
        sandbox = client.sandbox(timeout=3600)
        client.put("/v1/weights/known/files/a", b"weights")
        own = client.get("/v1/me")["id"]
        # So that it also meets things that exist. A stream of a live run would never end.
        (tmp_path / "schemathesis.toml").write_text(
            "[[operations]]\n"
            'include-path-regex = "^/v1/(sandboxes/.*/exec|runs/(?!.*(stream|stop)))"\n'
            f'parameters = {{ "path.id" = "{sandbox.id}" }}\n'
            '[[operations]]\ninclude-path-regex = "^/v1/(tokens/|runs/.*(stream|stop))"\n'
            'parameters = { "path.id" = "000000000000" }\n'
        )
        command = [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{server.url}/v1/openapi.json",
        ]
        command += ["-H", f"Authorization: Bearer {client.token}", "--checks", CHECKS, "--seed=1"]
        command += ["--phases=coverage,fuzzing", "--max-examples=10", "--no-color"]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout[-8000:] + result.stderr
        assert client.get("/v1/me")["id"] == own
        text = server.auditor.send("GET", "/metrics").body.decode()
        answers = {
            line.split('"')[3]: int(line.split()[1])
            for line in text.splitlines()
            if 'status="' in line
        }
        assert answers["5xx"] == 0 and answers["2xx"] > 100 and answers["4xx"] > 500, answers
