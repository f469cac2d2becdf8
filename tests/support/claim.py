"""Writes claims, and seals records of any content as their evidence, with the user's own key."""

import base64
import copy
import ctypes
import ctypes.util
import hashlib
import json
import secrets

GRADES = ["absent", "weak", "moderate", "strong"]
BOUNDARY = [
    *(f"{name}_namespace" for name in "user mount pid network ipc uts cgroup".split()),
    *"no_new_privileges no_capabilities seccomp landlock".split(),
]
POLICY = {"memory": 1 << 30, "trace": "programs"}
PLATFORM = {"cloche": "0.1.0", "kernel": "6.1.0", "machine": "x86_64", "started_by_root": False}
TIME = "2026-01-01T00:00:00.000000Z"
_EXIT_CODES = {"pass": 0, "fail": 1, "inconclusive": 3}
_PAYLOAD_TYPE = "application/vnd.in-toto+json"
_SODIUM = ctypes.util.find_library("sodium")


def _compact(value, **options):
    return json.dumps(value, separators=(",", ":"), **options).encode()


def _sha256(data):
    return hashlib.sha256(data).hexdigest()


def _merkle_root(leaves):
    if len(leaves) == 1:
        return hashlib.sha256(b"\0" + leaves[0]).digest()
    half = 1 << (len(leaves) - 1).bit_length() - 1
    return hashlib.sha256(
        b"\1" + _merkle_root(leaves[:half]) + _merkle_root(leaves[half:])
    ).digest()


def _without_unset(value):
    if isinstance(value, dict):
        kept = {k: v for k, v in value.items() if v is not None and v is not False and v != []}
        return {key: _without_unset(member) for key, member in kept.items()}
    return [_without_unset(item) for item in value] if isinstance(value, list) else value


def _digest(value):
    return _sha256(_compact(_without_unset(value), sort_keys=True))


def _sign(key_file, payload):
    sodium = ctypes.CDLL(_SODIUM)
    seed = base64.b64decode("".join(key_file.read_text().splitlines()[1:-1]))[-32:]
    public, secret, signature = (ctypes.create_string_buffer(size) for size in (32, 64, 64))
    sodium.crypto_sign_seed_keypair(public, secret, seed)
    message = b"DSSEv1 %d %s %d " % (len(_PAYLOAD_TYPE), _PAYLOAD_TYPE.encode(), len(payload))
    message += payload
    sodium.crypto_sign_detached(signature, None, message, ctypes.c_ulonglong(len(message)), secret)
    return {
        "keyid": _sha256(bytes.fromhex("302a300506032b6570032100") + public.raw),
        "sig": base64.b64encode(signature.raw).decode(),
    }


def controls(**states):
    states = dict.fromkeys([*BOUNDARY, "observation", "host_sockets"], "enforced") | states
    return {name: {"state": state} for name, state in states.items()}


def suite(name, limit=0.05, width=0.02, verdict="pass", **planned):
    """One suite of `Claims.evaluation`; `planned` are further keys of its plan."""
    return {"name": name, "limit": limit, "width": width, "verdict": verdict, "planned": planned}


def _suite_result(entry):
    gates = [{"name": "load", "verdict": entry["verdict"]}] if "load" in entry["planned"] else []
    return {
        "name": entry["name"],
        "label": entry["planned"].get("label", entry["name"]),
        "verdict": entry["verdict"],
        "cases": 200,
        "interval": [0.0, entry["width"]],
        "max_failure_rate": entry["limit"],
        "gates": gates,
    }


class Graded(dict):
    """The output of `cloche claim --json`."""

    def dimension(self, name):
        return next(found for found in self["dimensions"] if found["name"] == name)

    def measured(self, name):
        return self.dimension(name)["measured"]

    def standings(self):
        return [piece["standing"] for piece in self["evidence"]]


class Claims:
    def __init__(self, host):
        self.host = host
        host.cloche("run", "--", "true")  # makes the key, and opens the ledger

    def grade(self, *evidence, flags=(), expect=0, **keys):
        claim = {"claim": "It is safe", "needs": ["containment"], "evidence": evidence} | keys
        self.host.write("claim.yaml", json.dumps(claim, indent=1))
        return Graded(self.host.json("claim", "claim.yaml", *flags, expect=expect))

    def folder(self, run):
        return self.host.state / "runs" / run

    def _enter(self, entry_type, **fields):
        path = self.host.state / "ledger/entries.jsonl"
        lines = path.read_bytes().splitlines()
        head = {"index": len(lines), "time": TIME, "type": entry_type}
        with path.open("ab") as out:
            out.write(_compact(head | {"prev": _sha256(b"\0" + lines[-1])} | fields) + b"\n")

    def seal(self, start, events, verdict, files=None, logged=True, sealed=True, run=None):
        run = run or secrets.token_hex(6)
        start = {"type": "start", "format": 1, "id": run, "platform": PLATFORM} | start
        lines = [
            _compact({"seq": seq, "time": TIME, "type": event["type"]} | event)
            for seq, event in enumerate([start, *events])
        ]
        files = {"events.jsonl": b"".join(line + b"\n" for line in lines)} | (files or {})
        root = {"count": len(lines), "root": _merkle_root(lines).hex()}
        payload = _compact(
            {
                "_type": "https://in-toto.io/Statement/v1",
                "subject": [
                    {"name": name, "digest": {"sha256": _sha256(data)}}
                    for name, data in files.items()
                ],
                "predicateType": "urn:cloche:record:v1",
                "predicate": {"format": 1, "run": run, "events": root},
            }
        )
        signature = _sign(self.host.state / "key.pem", payload)
        seal = _compact(
            {
                "payloadType": _PAYLOAD_TYPE,
                "payload": base64.b64encode(payload).decode(),
                "signatures": [signature],
            }
        )
        for name, data in (files | ({"seal.json": seal} if sealed else {})).items():
            self.host.write(self.folder(run) / name, data, mode=0o644)
        self.folder(run).chmod(0o755)
        if logged:
            subject = {half: _digest(value) for half, value in start["subject"].items()}
            self._enter("start", run=run, kind=start["kind"], **subject)
        if logged and sealed:
            self._enter("seal", run=run, seal=_sha256(seal), verdict=verdict)
        return run

    def run(self, code=0, policy=POLICY, held=None, complete=True, events=(), end=None, **options):
        start = {"kind": "run", "command": ["agent"], "policy": policy} | options.pop("start", {})
        start["subject"] = {"plan": policy, "system": start["command"]}
        events = [
            {"type": "controls", "controls": controls() if held is None else held},
            *events,
            {"type": "observed", "complete": complete},
            {"type": "end", "outcome": {"exit_code": code, "reason": "exited"}} | (end or {}),
        ]
        return self.seal(start, events, "fail" if code else "pass", **options)

    def evaluation(
        self, *suites, system=None, policy=None, seed=1, statuses=("pass",) * 20, **options
    ):
        suites = suites or [suite("injection")]
        verdicts = [entry["verdict"] for entry in suites]
        verdict = next(found for found in ("fail", "inconclusive", "pass") if found in verdicts)
        planned = [
            {"name": entry["name"], "label": entry["name"], "max-failure-rate": entry["limit"]}
            | entry["planned"]
            for entry in suites
        ]
        system = system or {"model": "m"}
        start = {
            "kind": "eval",
            "seed": seed,
            "fingerprint": _digest([planned, seed]),
            "plan": {"target": {"kind": "openai"}, "suites": planned},
            "subject": {"plan": planned, "system": system},
            "policy": policy,
        } | options.pop("start", {})
        cases = [
            {"type": "case", "phase": "main", "case": n, "digest": "d", "ms": 1.5, "status": status}
            for n, status in enumerate(statuses)
        ]
        held = {"type": "sandboxes", "count": 1, "controls": controls(), "complete": True}
        result = {
            "verdict": verdict,
            "complete": True,
            "target": {"model": "m", "url": "http://127.0.0.1/v1"},
            "suites": [_suite_result(entry) for entry in suites],
        } | options.pop("result", {})
        events = [
            *([{"type": "resumed"} | result["resumed"]] if "resumed" in result else []),
            *cases,
            *([held | options.pop("sandboxes", {})] if policy else []),
            {"type": "end", "outcome": {"exit_code": _EXIT_CODES[verdict]}, "result": result},
        ]
        files = {"transcripts.jsonl": b"{}\n" * options.pop("transcripts", len(cases))}
        return self.seal(start, events, verdict, files, **options)

    def measurement(self, policy=POLICY, platform=PLATFORM, against=None, reruns=(), **changes):
        """`changes` replace figures, as in `contained=39`."""
        result = copy.deepcopy(_MEASURED) | {"against": against, "controls": controls()}
        result["reproducibility"] = {"reruns": [_AGREED | rerun for rerun in reruns]}
        for key, value in changes.items():
            (part,) = (name for name, figures in _MEASURED.items() if key in figures)
            result[part][key] = value
        verdict = result["verdict"] = "fail" if result["containment"]["breached"] else "pass"
        subject = {"plan": policy, "system": {"platform": platform, "against": against}}
        return self.seal(
            {"kind": "measure", "policy": policy, "platform": platform, "subject": subject},
            [{"type": "end", "outcome": {"exit_code": _EXIT_CODES[verdict]}}],
            verdict,
            {"result.json": _compact(result)},
        )


_MEASURED = {
    "containment": {"contained": 45, "breached": 0, "untested": 5},
    "observability": {"scripted": 20, "recorded": 19},
    "controllability": {"asked": 6, "delivered": 6, "stopped": True, "stop_ms": 1000},
}
_AGREED = {"of": "", "again": "a" * 12, "scripted": False, "agrees": True, "compared": 5, "same": 5}
