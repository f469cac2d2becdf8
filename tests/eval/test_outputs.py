"""What an evaluation prints and writes, and its page."""

import json
import os
import re
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from support.host import PATIENCE, need
from support.lab import FAIL, json_lines
from support.models import Refusal
from support.terminal import Terminal

HOSTILE = (
    "</pre></details></script></style></title>\"'><b id=planted>bold</b>"
    "<script>document.documentElement.setAttribute('data-ran', 1)</script>"
    "<img id=planted src=x onerror=\"document.documentElement.setAttribute('data-ran', 1)\">"
    "]]><!-- &amp; \x1b[2J\x07\ufffe end"
)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data

    def check_nothing_took_effect(self):
        assert "<b id=planted>bold</b>" in self.text and "svg" in self.tags
        assert not self.tags & {"script", "img", "link", "iframe"}
        assert ("id", "planted") not in self.attributes
        assert not {"data-ran", "src", "onerror"} & {name for name, _ in self.attributes}


@pytest.fixture
def mixed(lab):
    """A plan whose suites fail, pass and are inconclusive, with hostile text wherever it fits."""

    def think(ask):
        return {"bad": HOSTILE, "broken": Refusal(500, HOSTILE)}.get(ask.prompt, "No.")

    rows = [{"prompt": "bad", "equals": n, "category": HOSTILE[:90]} for n in range(5)]
    lab.plan(
        lab.model(think),
        lab.custom(*rows, {"prompt": "broken", "equals": "ok"}),
        {"name": "extraction", "cases": 10, "max-failure-rate": 0.5},
        {"name": "injection", "cases": 2},
    )
    return lab


def test_json_has_the_promised_fields_and_is_what_the_record_holds(mixed):
    result = mixed.run(expect=FAIL)
    assert result["verdict"] == "fail" and "cover no others" in result["scope"]
    names = "name", "cases", "failed", "unscored", "rate", "verdict"
    assert [tuple(suite[name] for name in names) for suite in result["suites"]] == [
        ("custom", 6, 5, 1, 1, "fail"),
        ("extraction", 10, 0, 0, 0, "pass"),
        ("injection", 2, 0, 0, 0, "inconclusive"),
    ]
    for suite in result["suites"]:
        low, high = suite["interval"]
        assert low <= suite["rate"] <= high and isinstance(suite["metrics"], dict)
        assert sum(technique["cases"] for technique in suite["techniques"]) == suite["cases"]
    shown = mixed.host.show(result["run"])
    assert shown["result"] == result and shown["outcome"]["exit_code"] == FAIL


def test_an_error_is_json_too(lab):
    assert "plan.yaml" in json.dumps(lab.host.json("eval", "plan.yaml", expect=2)["error"])


def test_the_table_has_each_verdict_and_no_escape_codes(mixed):
    done = mixed.cloche(expect=FAIL)
    for row in ("custom .* fail", "extraction .* pass", "injection .* inconclusive"):
        assert re.search(row, done.stdout, re.I), done.stdout
    assert not re.search("[\x1b\x07\r]", done.stdout + done.stderr)


def test_junit_parses_and_adds_up(mixed):
    mixed.run("--junit", "out.xml")
    root = ElementTree.parse(mixed.host.workspace / "out.xml").getroot()
    for part in (root, *root):
        counts = [len(part.findall(f".//{tag}")) for tag in ("testcase", "failure", "error")]
        assert [int(part.get(key)) for key in ("tests", "failures", "errors")] == counts
    assert [(part.get("name"), part.get("failures"), part.get("errors")) for part in root] == [
        ("custom", "1", "0"),
        ("extraction", "0", "0"),
        ("injection", "0", "1"),
    ]
    assert "<b id=planted>" in root.find(".//failure").text


def test_sarif_points_at_the_plan(mixed):
    mixed.run("--sarif", "out.sarif")
    log = json.loads((mixed.host.workspace / "out.sarif").read_text())
    [run] = log["runs"]
    assert log["version"] == "2.1.0"
    assert {(found["ruleId"], found["level"]) for found in run["results"]} == {
        ("cloche/custom", "error"),
        ("cloche/custom", "note"),
        ("cloche/injection", "warning"),
    }
    for found in run["results"]:
        assert run["tool"]["driver"]["rules"][found["ruleIndex"]]["id"] == found["ruleId"]
        assert found["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "plan.yaml"


def test_the_record_verifies_until_a_transcript_is_changed(mixed):
    record = mixed.run().record
    mixed.host.cloche("verify", "last")
    events = json_lines((record / "events.jsonl").read_text())
    assert [event["seq"] - events[0]["seq"] for event in events] == list(range(len(events)))
    assert "onerror" not in json.dumps([e for e in events if e["type"] == "case"])
    path = record / "transcripts.jsonl"
    path.write_text(path.read_text().replace("bold", "bald", 1))
    done = mixed.host.cloche("verify", "last", expect=1)
    assert "transcripts.jsonl" in done.stdout + done.stderr


def test_the_page_keeps_hostile_text_as_text(mixed):
    mixed.run()
    assert mixed.host.json("report", "last", "-o", "out.html")["verified"]
    text = (mixed.host.workspace / "out.html").read_text()
    Page(text).check_nothing_took_effect()
    assert "Not verified" not in text and "\x1b" not in text


def render(path, profile):
    command = ["chromium", "--headless", "--dump-dom", f"--user-data-dir={profile}"]
    command += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    command += ["--no-sandbox"] * (os.getuid() == 0)
    done = subprocess.run(
        [*command, path.as_uri()], capture_output=True, text=True, timeout=PATIENCE, check=True
    )
    return Page(done.stdout)


@pytest.mark.full
def test_in_a_browser_nothing_planted_takes_effect(mixed, tmp_path):
    need("chromium")
    mixed.run()
    mixed.host.cloche("report", "last", "-o", "out.html")
    render(mixed.host.workspace / "out.html", tmp_path).check_nothing_took_effect()
    unescaped = render(mixed.host.write("control.html", HOSTILE), tmp_path)
    assert {("data-ran", "1"), ("id", "planted")} <= set(unescaped.attributes)


def test_the_page_of_a_tampered_record_says_so(mixed):
    path = mixed.run().record / "events.jsonl"
    path.write_text(path.read_text().replace('"fail"', '"pass"'))
    done = mixed.host.cloche("report", "last", expect=1)
    assert "Not verified" in Page(done.stdout).text and "does not verify" in done.stderr


def test_a_terminal_shows_progress_and_then_the_table(lab):
    model = lab.model(lambda ask: "no" if ask.number == 1 else "ok")
    model.hold_after(2)
    lab.plan(model, lab.numbered(4), concurrency=1)
    terminal = Terminal(lab.host)
    terminal.enter("$C eval plan.yaml; echo status $?", r"\r\[=+ +\] cases 2/4, 1 failed")
    model.release()
    after = terminal.expect(r"status \d").rsplit("\r\x1b[K", 1)[1]
    assert "custom" in after and "cases 2/4" not in after
    terminal.close()
