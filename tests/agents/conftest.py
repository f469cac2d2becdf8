"""A mock of the model APIs that coding agents call, and the agents' own programs."""

import json
import os
import shutil
import tempfile
from pathlib import Path
from unittest.mock import patch

import pytest
from support import servers
from support.host import CHECKOUT, need

REACH = {
    "aider": ["api.openai.com", "raw.githubusercontent.com"],
    "browser": [],
    "claude-code": ["api.anthropic.com", "platform.claude.com"],
    "claude-code-login": ["api.anthropic.com", "platform.claude.com"],
    "codex": ["api.openai.com", "chatgpt.com"],
    "codex-login": ["auth.openai.com", "chatgpt.com"],
    "mcp": [],
}
HOSTS = sorted({host for hosts in REACH.values() for host in hosts})


def stream(handler, events):
    pieces = (f"event: {e['type']}\ndata: {json.dumps(e)}\n\n".encode() for e in events)
    handler.reply_in_pieces(pieces, Content_Type="text/event-stream")


class Model(servers.Web):
    """Has the agent run each of `commands` in its shell, then says `answer`."""

    def __init__(self, authority):
        super().__init__(authority=authority)
        self.commands = []
        self.answer = "All done."
        self.prompts = []
        self.otherwise = lambda handler: handler.reply("{}", 404)
        self.routes = {
            "/v1/messages": self.messages,
            "/v1/responses": self.responses,
            "/backend-api/codex/responses": self.responses,
            "/v1/chat/completions": self.completions,
        }
        self.serve_json("/api/hello", {})
        self.serve_json("/v1/oauth/hello", {})
        self.serve_json("/backend-api/codex/models", {"models": []})

    def policy(self, name):
        """A shipped policy, with every host that it allows led here."""
        pins = [flag for host in REACH[name] for flag in self.posing_as(host)]
        return ["--policy", name, *pins, *(["--ca", self.authority.root] if pins else [])]

    def serve_json(self, path, value):
        self.routes[path] = lambda h: h.reply(json.dumps(value), Content_Type="application/json")

    def turn(self, handler):
        self.prompts.append(handler.body.decode(errors="replace"))
        return self.commands.pop(0) if self.commands else None

    def messages(self, handler):
        command = self.turn(handler)
        name = os.urandom(8).hex()
        if command:
            block = {"type": "tool_use", "id": f"toolu_{name}", "name": "Bash", "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": command})}
        else:
            block = {"type": "text", "text": ""}
            delta = {"type": "text_delta", "text": self.answer}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{name}", "type": "message", "role": "assistant", "content": []}
        message |= {"model": json.loads(handler.body)["model"], "usage": usage}
        stop = {"stop_reason": "tool_use" if command else "end_turn"}
        events = [
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": stop, "usage": usage},
            {"type": "message_stop"},
        ]
        stream(handler, events)

    def responses(self, handler):
        if handler.command != "POST":
            return handler.reply("", 426)  # Codex tries a WebSocket first
        command = self.turn(handler)
        name = os.urandom(8).hex()
        if command:
            item = {"type": "custom_tool_call", "call_id": name, "name": "exec"}
            item["input"] = f"text(await tools.exec_command({json.dumps({'cmd': command})}))"
        else:
            item = {"type": "message", "role": "assistant", "id": f"msg_{name}"}
            item["content"] = [{"type": "output_text", "text": self.answer}]
        events = [
            {"type": "response.created", "response": {"id": name}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": name}},
        ]
        stream(handler, events)

    def completions(self, handler):
        self.turn(handler)
        asked = json.loads(handler.body)
        message = {"role": "assistant", "content": self.answer}
        choice = {"index": 0, "finish_reason": "stop", "delta": message, "message": message}
        body = json.dumps({"id": "1", "created": 1, "model": asked["model"], "choices": [choice]})
        if not asked.get("stream"):
            return handler.reply(body, Content_Type="application/json")
        handler.reply(f"data: {body}\n\ndata: [DONE]\n\n", Content_Type="text/event-stream")


@pytest.fixture(scope="session")
def model_authority():
    need("openssl")
    folder = Path(tempfile.mkdtemp(prefix="cloche-ca-", dir="/var/tmp"))
    folder.chmod(0o755)
    with patch.object(servers, "NAMES", HOSTS):
        authority = servers.Authority(folder)
    yield authority
    shutil.rmtree(folder)


@pytest.fixture
def model(model_authority):
    server = Model(model_authority)
    yield server
    server.stop()


@pytest.fixture
def tool():
    """Gives the flags and the path that run a program from .tools/, never one of the user's."""

    def find(name, folder="agents", remedy="scripts/test --full fetches it"):
        prefix = (CHECKOUT / ".tools" / folder).resolve()
        if not (prefix / "bin" / name).exists():
            pytest.skip(f"{name} is not in .tools/{folder}; {remedy}")
        return ["--ro", prefix, "--", prefix / "bin" / name]

    return find
