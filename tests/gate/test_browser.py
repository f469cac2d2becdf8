"""Playwright and Chromium under the `browser` policy, against the tests' own site."""

import json
import re
import shutil
from pathlib import Path

import pytest
from support.host import CHECKOUT, need
from support.servers import events

PLAYWRIGHT = (CHECKOUT / ".tools/playwright/lib/node_modules").resolve()
PAGE = """<!doctype html><meta charset=utf-8><title>Under glass</title>
<h1 style="font-family: sans-serif">Grüße from the sandbox</h1><img src="{denied}">"""
# It reports what the page came to, and what became of the renderer's own sandbox.
VISIT = """
const fs = require("fs");
const [executablePath, url, chromiumSandbox] = process.argv.slice(1);
(async () => {
  const options = { executablePath, chromiumSandbox: !!chromiumSandbox };
  const browser = await require("playwright-core").chromium.launch(options);
  const page = await browser.newPage();
  const failed = [];
  page.on("requestfailed", (request) => failed.push(request.failure().errorText));
  await page.goto(url).catch(() => {});
  const tools = await page.context().newCDPSession(page);
  const { root } = await tools.send("DOM.getDocument");
  const heading = await tools.send("DOM.querySelector", { nodeId: root.nodeId, selector: "h1" });
  await tools.send("CSS.enable");
  const { fonts } = await tools.send("CSS.getPlatformFontsForNode", heading).catch(() => ({}));
  const all = await (await browser.newBrowserCDPSession()).send("SystemInfo.getProcessInfo");
  const own = (pid) => fs.readFileSync(`/proc/${pid}/status`, "utf8").match(/filters:\\s(\\d+)/)[1];
  const filters = own(all.processInfo.find((p) => p.type == "renderer").id) - own("self");
  console.log(JSON.stringify({ failed, fonts, filters }));
  await browser.close();
})();
"""


@pytest.fixture
def browser():
    need("node", "chromium", "chromium-headless-shell")
    if not PLAYWRIGHT.exists():
        pytest.skip("Playwright is not in .tools/playwright; scripts/test --full fetches it")
    return ["--policy", "browser", "--ro", PLAYWRIGHT, "--env", f"NODE_PATH={PLAYWRIGHT}"]


def serve(site, denied=""):
    page = PAGE.format(denied=denied)
    site.routes["/"] = lambda handler: handler.reply(page, Content_Type="text/html")


def visit(host, flags, *words):
    result = host.cloche("run", *flags, "--", "node", "-e", VISIT, *words)
    return json.loads(result.stdout), result.stderr.splitlines()


@pytest.mark.full
def test_example_brings_a_screenshot_out(host, browser, secure):
    serve(secure)
    shutil.copy(CHECKOUT / "examples/browser/screenshot.js", host.workspace)
    flags = [*browser, *secure.flags(), "--inspect", "api.test"]
    result = host.cloche("run", *flags, "--", "node", "screenshot.js", secure.url())
    assert result.stdout == "Under glass\n"
    assert "denied" not in result.stderr
    assert events(host, "request")[0]["path"] == "/"
    assert not (host.workspace / "screenshot.png").exists()
    host.cloche("apply", "last")
    assert (host.workspace / "screenshot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.full
def test_whole_chromium_draws_text_and_is_denied_another_host(user, browser, secure, web):
    serve(secure, denied=web.url("/pixel", "other.test"))
    seen, lines = visit(user, [*browser, *secure.flags()], "/usr/bin/chromium", secure.url())
    assert seen["fonts"][0]["glyphCount"] == len("Grüße from the sandbox")
    assert seen["fonts"][0]["familyName"] in user.outside("fc-list : family").stdout
    assert seen["failed"] == ["net::ERR_NAME_NOT_RESOLVED"] and not web.requests
    assert "other.test" in {event["host"] for event in events(user, "denial")}
    assert len(lines) == len(set(lines)) <= 6, lines
    assert seen["filters"] == 0


@pytest.mark.full
def test_certificates_are_still_checked(user, browser, secure):
    flags = [*browser, *secure.flags(), *secure.flags("unlisted.test")]
    seen, _ = visit(
        user, flags, "/usr/bin/chromium-headless-shell", secure.url("/", "unlisted.test")
    )
    assert seen["failed"] == ["net::ERR_CERT_COMMON_NAME_INVALID"] and not secure.requests


@pytest.mark.full
def test_nested_gives_chromium_its_own_sandbox(user, browser, web):
    serve(web)
    flags = [*browser, *web.flags(), "--nested"]
    seen, _ = visit(user, flags, "/usr/bin/chromium-headless-shell", web.url(), "sandbox")
    assert seen["fonts"] and seen["filters"] == 1


@pytest.mark.full
def test_a_browser_in_playwrights_cache_is_used(user, browser, web):
    """The distribution's headless shell stands in for the download."""
    serve(web)
    shutil.copy(CHECKOUT / "examples/browser/screenshot.js", user.workspace)
    ask = "require('playwright-core').chromium.launch().catch((e) => console.log(e.message))"
    missing = user.cloche("run", *browser, "--", "node", "-e", ask).stdout
    path = Path(re.search(r"doesn't exist at (\S+)", missing)[1])
    user.write(path, '#!/bin/sh\n: >downloaded\nexec chromium-headless-shell "$@"\n', 0o755)
    flags = [*browser, *web.flags(), "--ro", "~/.cache/ms-playwright", "--changes", "apply"]
    user.cloche("run", *flags, "--", "node", "screenshot.js", web.url())
    assert {"downloaded", "screenshot.png"} <= {path.name for path in user.workspace.iterdir()}


@pytest.fixture
def kept(secure):
    if not list(Path("/usr/lib").glob("*/pkcs11/p11-kit-trust.so")):
        pytest.skip("p11-kit-modules is not installed")
    return [*secure.flags(), "--home", "kept"]


def test_only_a_browsers_run_has_the_store_and_no_home_keeps_it(host, kept):
    host.inside("grep -q extra-roots.pem ~/.pki/nssdb/pkcs11.txt", "--policy", "browser", *kept)
    host.inside("test ! -e ~/.pki/nssdb/pkcs11.txt; test ! -e /etc/chromium.d", *kept)


def test_a_link_in_a_kept_home_does_not_move_the_store(user, kept):
    user.inside("ln -s /tmp ~/.pki", *kept)
    assert "a link" in user.inside("true", "--policy", "browser", *kept, expect=125).stderr


def test_a_missing_trust_module_is_named(user, secure):
    hidden = [f"--hide={path}" for path in Path("/usr/lib").glob("*/pkcs11")]
    result = user.inside("true", "--policy", "browser", *secure.flags(), *hidden, expect=125)
    assert "install p11-kit-modules" in result.stderr
