"""A running `cloche serve`, and a plain HTTP client for it."""

import http.client
import json
import signal
import struct
from base64 import b64decode
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlsplit

from .host import PATIENCE, children

ROLES = ("admin", "operator", "evaluator", "auditor", "custodian")


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body) if self.body else None


def frame(message, flags=0):
    text = json.dumps(message).encode()
    return struct.pack(">BI", flags, len(text)) + text


def frames(body):
    while body:
        (length,) = struct.unpack(">I", body[1:5])
        yield json.loads(body[5 : 5 + length])
        body = body[5 + length :]


class Client:
    """Its verbs assert the status, by default any 2xx, and yield the answer's JSON."""

    def __init__(self, server, token):
        self.server = server
        self.token = token

    def send(self, method, path, body=None, headers=None):
        headers = ({"Authorization": f"Bearer {self.token}"} if self.token else {}) | (
            headers or {}
        )
        if isinstance(body, dict | list):
            body = json.dumps(body).encode()
        connection = self.server.connect()
        try:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())
        finally:
            connection.close()

    def call(self, method, path, body=None, expect=None, headers=None):
        answer = self.send(method, path, body, headers)
        is_expected = answer.status == expect if expect else answer.status < 300
        assert is_expected, (method, path, answer.status, answer.body[:2000])
        return answer.json

    def get(self, path, **options):
        return self.call("GET", path, **options)

    def post(self, path, body=None, **options):
        return self.call("POST", path, body, **options)

    def put(self, path, body=None, **options):
        return self.call("PUT", path, body, **options)

    def delete(self, path, **options):
        return self.call("DELETE", path, **options)

    def sandbox(self, **body):
        return Sandbox(self, self.post("/v1/sandboxes", body)["id"])


class Sandbox:
    def __init__(self, client, id):
        self.client = client
        self.id = id
        self.headers = {"E2b-Sandbox-Id": id}

    def exec(self, *command, **options):
        return self.client.post(f"/v1/sandboxes/{self.id}/exec", {"command": command, **options})

    def sh(self, script, **options):
        result = self.exec("sh", "-ec", script, **options)
        assert result["exit_code"] == 0, result
        return result["stdout"]

    def send(self, method, path, body=None, headers=None):
        return self.client.send(method, path, body, self.headers | (headers or {}))

    def read(self, path):
        return self.send("GET", f"/files?path={quote(path)}")

    def write(self, path, contents):
        return self.send("POST", f"/files?path={quote(path)}", contents)

    def rpc(self, method, message):
        return self.send("POST", f"/{method}", message)

    def start(self, *command, headers=None, **fields):
        """Through Connect. Yields its stdout, and the stream's last two messages."""
        message = {"process": {"cmd": command[0], "args": command[1:]}, "stdin": False, **fields}
        answer = self.send("POST", "/process.Process/Start", frame(message), headers)
        messages = list(frames(answer.body))
        data = [each.get("event", {}).get("data", {}).get("stdout", "") for each in messages]
        return b"".join(map(b64decode, data)), messages[-2:]

    def events(self):
        return self.client.get(f"/v1/runs/{self.id}/events")["events"]

    def kill(self):
        self.client.delete(f"/v1/sandboxes/{self.id}")


class Server:
    def __init__(self, host, *flags, context=None, **options):
        """`context` is an SSL context, for one that has TLS."""
        self.host = host
        self.context = context
        self.log = host.folder / f"serve-{len(host.started)}.log"
        command = [host.program, "serve", "--listen", "127.0.0.1:0", "--json", "--grace=1s"]
        with self.log.open("w") as log:
            self.process = host.start([*command, *flags], stderr=log, **options)
        ready = json.loads(self.process.stdout.readline() or "{}")
        assert "url" in ready, self.log.read_text()
        self.url = ready["url"]
        self.port = urlsplit(self.url).port
        self.anyone = Client(self, None)
        self.clients = {}

    def connect(self):
        if self.context:
            return http.client.HTTPSConnection(
                "localhost", self.port, timeout=PATIENCE, context=self.context
            )
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)

    def client(self, roles, name=None, project="default"):
        """One with a new token. `roles` is as in "admin,auditor"."""
        name = name or roles.replace(",", "-")
        words = ["token", "create", name, "--role", roles, "--project", project]
        return Client(self, self.host.cloche(*words).stdout.strip())

    def __getattr__(self, role):
        if role not in ROLES:
            raise AttributeError(role)
        if role not in self.clients:
            self.clients[role] = self.client(role)
        return self.clients[role]

    def e2b_variables(self, client=None):
        token = (client or self.operator).token
        return {"E2B_API_URL": self.url, "E2B_SANDBOX_URL": self.url, "E2B_API_KEY": token}

    def front(self):
        """The confined process, which holds the connections."""
        names = {pid: Path(f"/proc/{pid}/status").read_text() for pid in children(self.process.pid)}
        return next(pid for pid, text in names.items() if "NoNewPrivs:\t1" in text)

    def ledger(self, project="default"):
        entries = self.host.json("ledger", "ls", env={"CLOCHE_PROJECT": project})["entries"]
        return [entry for entry in entries if entry["type"] == "server"]

    def stop(self):
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGTERM)
            assert self.process.wait(PATIENCE) == 0, self.log.read_text()
        text = self.log.read_text()
        assert "Sanitizer" not in text and "runtime error:" not in text, text

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
