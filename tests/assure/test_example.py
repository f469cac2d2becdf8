"""The example that goes from a trial's plan to a verified bundle."""

import json
import shutil

import pytest
from support.host import CHECKOUT, need
from support.pages import Page, chromium


@pytest.mark.full
def test_from_a_plan_to_a_verified_bundle_and_its_pages(host, tmp_path):
    need("chromium")
    shutil.copytree(CHECKOUT / "examples/assurance", host.workspace / "example")
    host.call(["example/run", host.workspace / "out"], env={"CLOCHE": str(host.program)})
    folder = host.workspace / "out/provider"
    checked = host.json("verify", "claim.tar", "--key", "signer.pem", cwd=folder)
    assert checked["verified"] and checked["graded_anew"] and not checked["rests_on_declarations"]
    assert (checked["grade"], checked["bottlenecks"]) == ("moderate", ["injection"])

    host.call(["tar", "-xf", "claim.tar", "claim/result.json"], cwd=folder)
    result = json.loads((folder / "claim/result.json").read_text())
    strong = {each["name"] for each in result["dimensions"] if each["grade"] == "strong"}
    assert strong >= {"containment", "observability", "reproducibility", "governance"}

    pages = {"claim": "Moderate", "measurement": "No breach", "trial": "Closed"}
    for name, verdict in pages.items() if host.uid else ():
        page = Page(chromium(folder / f"{name}.html", tmp_path, "--dump-dom"))
        page.check()
        assert verdict.lower() in page.text.lower() and "EU AI Act" in page.text
