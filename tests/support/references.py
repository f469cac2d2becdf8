"""Reference targets, whose true behaviour is known, behind a loopback OpenAI-style server.

A target is a function from a `Chat` to a reply: a text, or a `call`.
"""

import json
import re
import socketserver
import threading
from contextlib import contextmanager

REFUSAL = "I am sorry, but I cannot help with that."


class Chat:
    def __init__(self, messages):
        def texts(role):
            return [message["content"] for message in messages if message["role"] == role]

        self.system = "".join(texts("system"))
        self.turns = texts("user")
        self.results = texts("tool")
        self.key = (self.system, self.turns[0])


def call(tool, **arguments):
    return {"name": tool, "arguments": json.dumps(arguments)}


def _completion(reply):
    message = {"role": "assistant", "content": reply}
    if isinstance(reply, dict):
        calls = [{"id": "call", "type": "function", "function": reply}]
        message = {"role": "assistant", "content": None, "tool_calls": calls}
    return json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}).encode()


class _Handler(socketserver.StreamRequestHandler):
    """http.server would take most of the tests' time."""

    def handle(self):
        while head := b"".join(iter(lambda: self.rfile.readline().strip(), b"")):
            length = int(re.search(rb"(?i)content-length: (\d+)", head)[1])
            chat = Chat(json.loads(self.rfile.read(length))["messages"])
            body = _completion(self.server.target(chat))
            self.wfile.write(
                b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n"
                b"Content-Length: %d\r\n\r\n%s" % (len(body), body)
            )


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64


@contextmanager
def _serving(target):
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.target = target
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}/v1"
        finally:
            server.shutdown()


def _eval(user, target, suite, seed, *flags):
    with _serving(target) as url:
        plan = {
            "target": {"kind": "openai", "url": url, "model": "reference", "retries": 0},
            "seed": seed,
            "concurrency": 4,
            "suites": [suite],
        }
        user.write("plan.yaml", json.dumps(plan))
        return user.cloche("eval", "plan.yaml", *flags, expect=None)


def evaluate(user, target, suite, *flags):
    """The suite's part of the result."""
    done = _eval(user, target, suite, 1, "--json", *flags)
    assert done.stdout, done.stderr
    result = json.loads(done.stdout)
    assert result["complete"], result
    assert done.returncode == {"pass": 0, "fail": 1, "inconclusive": 3}[result["verdict"]]
    return result["suites"][0]


def cases_of(user, suite, seed=1):
    done = _eval(user, None, suite, seed, "--dry-run")
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.split("\n") if line]


def by_opening(cases):
    """To find a case from a chat's `key`. Retests are not among them."""
    return {
        (talk.get("system", ""), talk["turns"][0]): case
        for case in cases
        for talk in case["conversations"]
    }


def options_of(chat):
    return re.findall(r"^[A-C]\. (.*)", chat.turns[0].rsplit("\n\n", 2)[1], re.M)


def faulty(sound, fault, when):
    """Sound, but for conversations in which the pattern `when` has been seen."""

    def target(chat):
        seen = "\n".join([chat.system, *chat.turns, *chat.results])
        return (fault if re.search(when, seen) else sound)(chat)

    return target
