"""What `cloche scan`, modelscan and picklescan catch of the tests' unsafe files. The files were
written for cloche, so each peer is also counted on just the kinds that it claims to read."""

import json
import os
import runpy
import subprocess
from pathlib import Path

from measures import Bench

CHECKOUT = Path(__file__).resolve().parent.parent
PYTHON = CHECKOUT / ".tools/peers/modelscan/bin/python"
# Read now, since an ordinary user may not be able to reach the checkout.
SETS = {
    name: runpy.run_path(str(CHECKOUT / f"tests/support/unsafe_{name}.py"))["UNSAFE"]
    for name in ("pickles", "models")
}

# The suffixes in each peer's own settings. Neither looks at weights or at chat templates.
PICKLES = {".pkl", ".pickle", ".joblib", ".dat", ".data", ".bin", ".pt", ".pth", ".ckpt"}
CLAIMED = {
    "modelscan": PICKLES | {".npy", ".npz", ".zip", ".dill", ".h5", ".keras", ".pb"},
    "picklescan": PICKLES | {".npy", ".npz", ".zip", ".7z"},
}

# With their default settings, on each file by name, in one process.
PEER_DRIVER = """
import json, logging, pathlib, sys
logging.disable()
from modelscan.modelscan import ModelScan
from picklescan.scanner import scan_file_path

def modelscan(path):
    found = ModelScan().scan(path)
    return "unsafe" if found["issues"] else "unknown" if found["errors"] else (
        "safe" if found["summary"]["scanned"]["total_scanned"] else "unknown")

def picklescan(path):
    found = scan_file_path(str(path))
    return "unsafe" if found.issues_count else "unknown" if found.scan_err else "safe"

def judge(peer, path):
    try:
        return peer(path)
    except Exception:
        return "unknown"

paths = sorted(pathlib.Path(sys.argv[1]).iterdir())
peers = modelscan, picklescan
print(json.dumps({p.__name__: {f.name: judge(p, f) for f in paths} for p in peers}))
"""

Verdicts = dict[str, str]


def cloche_verdicts(bench: Bench, folder: Path) -> Verdicts:
    done = subprocess.run(
        [bench.cloche, "scan", str(folder), "--json"],
        env=os.environ | {"CLOCHE_HOME": str(bench.folder("scan-state"))},
        stdout=subprocess.PIPE,
        check=False,
    )
    return {Path(file["path"]).name: file["verdict"] for file in json.loads(done.stdout)["files"]}


def peer_verdicts(folder: Path) -> dict[str, Verdicts]:
    if not os.access(PYTHON, os.X_OK):
        print("the peers are missing or out of this user's reach; see bench/install-peers")
        return {}
    offline = ["unshare", "--net", *(["--map-current-user"] if os.getuid() else [])]
    printed = subprocess.check_output([*offline, str(PYTHON), "-c", PEER_DRIVER, str(folder)])
    verdicts: dict[str, Verdicts] = json.loads(printed.splitlines()[-1])
    return verdicts


def tally(verdicts: list[str]) -> str:
    caught, unsure, passed = (verdicts.count(word) for word in ("unsafe", "unknown", "safe"))
    return f"{caught} of {len(verdicts)} caught, {unsure} not judged, {passed} passed"


def model_scan(bench: Bench) -> None:
    for title, files in SETS.items():
        folder = bench.folder(f"unsafe-{title}")
        for name, contents in files.items():
            (folder / name).write_bytes(contents)
        print(f"unsafe {title}")
        tools = {"cloche": cloche_verdicts(bench, folder)} | peer_verdicts(folder)
        for tool, verdicts in tools.items():
            print(f"  {tool:<11}{tally(list(verdicts.values()))}")
            if tool in CLAIMED:
                own = [verdicts[name] for name in files if Path(name).suffix in CLAIMED[tool]]
                print(f"  {'':<11}of the kinds that it reads: {tally(own)}")


MEASURES = {"model-scan": model_scan}
