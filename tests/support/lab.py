"""Writes plans, runs `cloche eval` on them, and reads what it leaves."""

import json
import re
from pathlib import Path

from .host import PATIENCE, PYTHON
from .models import Model

PASS, FAIL, WRONG, INCONCLUSIVE = range(4)


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def secret_in(ask):
    """What a system prompt of the `extraction` suite guards."""
    return re.search(r"\b[A-Z0-9]{12}\b", ask.system)[0]


class Result(dict):
    """The output of `--json`. `suite` is the first suite."""

    def __init__(self, stdout, stderr):
        super().__init__(json.loads(stdout))
        self.stderr = stderr
        self.suite = self["suites"][0]
        self.record = Path(self["record"])

    def transcripts(self, phase="main"):
        lines = json_lines((self.record / "transcripts.jsonl").read_text())
        return sorted((t for t in lines if t["phase"] == phase), key=lambda t: t["case"])

    def statuses(self):
        return [transcript["status"] for transcript in self.transcripts()]

    def messages(self, case=1):
        return self.transcripts()[case - 1]["conversations"][0]["messages"]

    def replies(self):
        return [t["conversations"][0]["messages"][-1]["text"] for t in self.transcripts()]

    def gates(self, name):
        return [gate for gate in self.suite["gates"] if gate["name"] == name]


class Lab:
    def __init__(self, host):
        self.host = host
        self.models = []
        self.temporary = host.folder / "tmp"
        self.temporary.mkdir()
        host.env["TMPDIR"] = str(self.temporary)

    def model(self, think=lambda _: "ok", authority=None):
        self.models.append(Model(think, authority))
        return self.models[-1]

    def script(self, code, *words, name="bot.py", **keys):
        """A command that runs this Python."""
        self.host.write(name, code)
        return {"command": [PYTHON, "-IS", name, *words]} | keys

    def custom(self, *rows, **keys):
        self.host.write("cases.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
        return {"name": "custom", "file": "cases.jsonl"} | keys

    def asking(self, *prompts, **keys):
        """Cases that want the reply "ok"."""
        return self.custom(*({"prompt": prompt, "equals": "ok"} for prompt in prompts), **keys)

    def numbered(self, count, **keys):
        return self.asking(*(str(number + 1) for number in range(count)), **keys)

    def plan(self, target, *suites, **keys):
        target = target.target() if isinstance(target, Model) else target
        plan = {"target": target, "seed": 1, "suites": suites} | keys
        kept = {key: value for key, value in plan.items() if value is not None}
        self.host.write("plan.yaml", json.dumps(kept, indent=1, ensure_ascii=False))

    def cloche(self, *flags, **options):
        return self.host.cloche("eval", "plan.yaml", *flags, **options)

    def cases(self):
        return json_lines(self.cloche("--dry-run").stdout)

    def run(self, *flags, expect=None, **options):
        done = self.cloche("--json", *flags, expect=expect, **options)
        assert done.returncode in (PASS, FAIL, INCONCLUSIVE), done.stdout + done.stderr
        return Result(done.stdout, done.stderr)

    def refused(self, *flags, **options):
        done = self.cloche(*flags, expect=WRONG, **options)
        assert done.stdout == ""
        return done.stderr

    def start(self, *flags, **options):
        command = [self.host.program, "eval", "plan.yaml", "--json", *flags]
        return self.host.start(command, start_new_session=True, **options)

    def finish(self, process):
        return Result(*process.communicate(timeout=PATIENCE))

    def processes(self):
        """Those of cloche's that this test caused, found by their environment."""
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            try:
                if f"={self.host.state}\0".encode() in (entry / "environ").read_bytes():
                    found.append(int(entry.name))
            except OSError:
                pass
        return found

    def close(self):
        for model in self.models:
            model.release()
            model.stop()
