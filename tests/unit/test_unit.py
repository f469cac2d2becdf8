"""Runs each cmocka program as one case."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from support.host import BUILD, CHECKOUT, PATIENCE


def program_names():
    """From the sources where there are any, so that a program left out of the build fails."""
    sources = [path.stem for path in Path(__file__).parent.glob("*.c")]
    built = [p.name.removeprefix("unit_") for p in BUILD.glob("tests/unit_*") if p.is_file()]
    names = sorted(sources or built)
    assert names, f"found no unit tests, neither sources nor programs in {BUILD}"
    return names


@pytest.mark.parametrize("name", program_names())
def test_unit(name, tmp_path):
    program = BUILD / "tests" / f"unit_{name}"
    assert program.is_file(), f"{program} is missing: list it in tests/meson.build, -Dtests=true"
    result = subprocess.run(
        [program],
        cwd=CHECKOUT,
        env=os.environ | {"TMPDIR": str(tmp_path), "CMOCKA_MESSAGE_OUTPUT": "stdout"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="backslashreplace",
        timeout=PATIENCE,
    )
    output = result.stdout
    assert result.returncode == 0, output
    # UBSan reports and carries on, unless it was built not to.
    assert "Sanitizer" not in output and "runtime error:" not in output, output
    if skipped := re.search(r"^\[  SKIPPED \].*", output, re.M):
        pytest.skip("; ".join(re.findall(r"^skipped: (.*)", output, re.M)) or skipped[0])
    assert "[       OK ]" in output, output
