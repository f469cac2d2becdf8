"""A short, seeded run of each fuzzer. scripts/fuzz makes longer ones."""

import os
import shutil
import subprocess

import pytest
from support.host import CHECKOUT, PATIENCE

pytestmark = [
    pytest.mark.full,
    pytest.mark.scripts,
    pytest.mark.skipif(not shutil.which("clang"), reason="libFuzzer needs clang, which is missing"),
]
MODEL_FILES = "archive,config,gguf,hdf5,npy,onnx,pickle,safetensors,template"
RUNS = {"http": 30_000, "dns": 200_000, "hello": 60_000, "websocket": 30_000}
RUNS |= {"reply,request,table,ledger,formula": 2_000, MODEL_FILES: 1_000}


@pytest.mark.parametrize("name", RUNS)
def test_fuzzer_finds_nothing(name, tmp_path):
    done = subprocess.run(
        [CHECKOUT / "scripts" / "fuzz", name, "0", f"-runs={RUNS[name]}", "-seed=1"],
        env=os.environ | {"CLOCHE_FUZZ_FOLDER": str(tmp_path)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="backslashreplace",
        timeout=4 * PATIENCE,
    )
    assert done.returncode == 0, done.stderr[-8000:]
    assert done.stderr.count(f"Done {RUNS[name]} runs") == len(name.split(","))
