"""Network settings as people write them, and miswrite them."""

import pytest
from support.host import CHECKOUT

POLICY = """
allow: [api.test, "*.wild.test:8443", 192.0.2.0/24, "[2001:db8::1]:22"]
resolve: {api.test: 192.0.2.7}
host_port: 5432
rule: ["allow GET, HEAD api.test/docs/*"]
budget: {host: api.test, requests: 10, sent: 1M}
leak:
  - api.test
  - {host: "*", find: [card, IBAN], action: flag}
fault:
  - {host: api.test, delay: 50ms, error: 0.25}
"""


def test_policy_and_flags_agree(user):
    user.inside("true", "--policy", user.write("../net.yaml", POLICY))
    from_file = user.show()["policy"]
    assert from_file["fault"][0] | {"delay": 0.05, "status": 503} == from_file["fault"][0]
    assert from_file["seed"] == 1 and from_file["leak"][0]["action"] == "block"
    flags = [f"--allow={host}" for host in from_file["allow"]]
    flags += ["--resolve=api.test=192.0.2.7", "--host-port=5432"]
    flags += ["--rule=allow GET, HEAD api.test/docs/*", "--budget=api.test requests=10 sent=1M"]
    flags += ["--leak=api.test", "--leak={host: '*', find: [card, IBAN], action: flag}"]
    user.inside("true", *flags, "--fault=api.test delay=50ms error=0.25")
    assert user.show()["policy"] == from_file


def test_empty_allow_list_is_no_network(user, web):
    user.blocked(f"curl -sf 127.0.0.1:{web.port}", "--policy", user.write("../p.yaml", "allow: []"))
    assert "gate" not in user.show()["controls"]


def test_every_shipped_preset_loads(user):
    names = [path.stem for path in (CHECKOUT / "presets").glob("*.yaml")]
    assert len(names) >= 10
    user.inside("true", *(f"--preset={name}" for name in names))
    assert "api.anthropic.com:443" in user.show()["policy"]["allow"]


def test_own_preset_can_only_name_hosts(user):
    user.write(user.home / ".config/cloche/presets/work.yaml", "allow: [api.test]\nrw: [/]\n")
    assert (
        "work.yaml:2:1: unknown key 'rw'" in user.inside("true", "--preset=work", expect=125).stderr
    )


@pytest.mark.parametrize(
    "flags, message",
    [
        (["--allow", "https://api.test/v1"], "did you mean api.test?"),
        (["--allow", "api.test/v1"], "limit paths with a rule"),
        (["--allow", "a.test,b.test"], "one host at a time"),
        (["--allow", ".api.test"], "*.example.com"),
        (["--allow", "api.test:99999"], "from 1 to 65535"),
        (["--allow", "bücher.test"], "xn--"),
        (["--allow", "0x7f.1"], "four decimal parts"),
        (["--allow", "127.0.0.0/8"], "--host-port"),
        ([f"--allow=api.test:{port}" for port in range(1, 66)], "at most 64"),
        (["--preset", "nmp"], "did you mean 'npm'?"),
        (["--resolve", "api.test=other.test"], "is no address"),
        (["--publish", "0.0.0.0:80:80"], "always on 127.0.0.1"),
        (["--publish", "8000", "--host-port", "8000"], "both published and the host's"),
        (["--allow", "api.test", "--secret", "KEY@apj.test"], "add --allow apj.test"),
        (["--allow", "api.test", "--secret", "KEY@*"], "name its host"),
        (["--allow", "api.test", "--rule", "alow GET api.test"], "allow GET,HEAD"),
        (["--allow", "api.test", "--rule", "deny PSOT api.test"], "did you mean 'POST'?"),
        (["--allow", "api.test", "--rule", "deny PUT api.test /x"], "with no space"),
        (["--allow", "api.test", "--rule", "deny PUT apj.test"], "is not allowed"),
        (["--allow", "api.test", "--budget", "api.test request=1"], "did you mean 'requests'?"),
        (["--allow", "api.test", "--budget", "requests=1"], "there is no host"),
        (["--allow", "api.test", "--fault", "api.test reset=50"], "most allowed, 1"),
        (["--allow", "api.test", "--leak", "api.test find=cards"], "did you mean 'card'?"),
        (["--allow", "api.test", "--canary", "abc"], "at least 6"),
        (["--allow", "api.test", "--ca", "/etc/passwd"], "no whole certificate"),
        (["--allow", "all"], "write '*' for all"),
        (["--allow", "api.test", "--leak", "api.test find=canary"], "add --canary"),
        (["--allow", "api.test", "--rule", "block PUT api.test"], "starts with allow or deny"),
        (["--allow", "api.test", "--rule", "deny PUT https://api.test/x"], "mean api.test/x?"),
        (["--allow", "api.test", "--rule", "deny PUT api.test/{id}"], "write * for"),
        (["--record-net"], "add --allow"),
        (["--replay", "ffffff"], "replay: "),
    ],
)
def test_bad_setting_is_refused_with_its_remedy(user, flags, message):
    result = user.inside("echo ran", *flags, expect=125)
    assert message in result.stderr and not result.stdout


@pytest.mark.parametrize(
    "text, message",
    [
        (
            "mock:\n  - host: a.test\n    routes:\n      - {txet: hi}\n",
            ":4:10: mock: routes: unknown",
        ),
        ("mock:\n  - host: a.test\n", ":2:5: mock: it has no routes"),
        ("mock: {host: a.test, routes: {file: nope}}", "nope does not exist"),
        ('mock: {host: a.test, routes: {headers: ["A: b\\r\\nC: d"]}}', "on one line"),
        ("fault:\n  host: a.test\n  delay: 1s\n  delay: 2s\n", ":4:3: fault: duplicate key"),
        ("allow:\n  - *.api.test\n", "starts with '*' in quotes"),
        ("allow:\n  - [2001:db8::1]:22\n", "starts with '[' in quotes"),
        ("rule: [allow GET,HEAD a.test]", "with a comma in quotes"),
    ],
)
def test_bad_policy_names_its_line(user, text, message):
    result = user.inside("true", "--policy", user.write("../p.yaml", text), expect=125)
    assert message in result.stderr


def test_misspelt_pin_is_pointed_out(user):
    flags = ["--allow", "api.test", "--resolve", "apj.test=127.0.0.1", "--proxy", "off"]
    assert "did you mean api.test?" in user.inside("true", *flags).stderr
    assert not user.inside("true", *flags, "--resolve", "api.test=127.0.0.1").stderr


def test_example_policy_loads(user):
    example = user.write("../agent.yaml", (CHECKOUT / "examples/agent.yaml").read_text())
    result = user.inside(
        "echo $ANTHROPIC_API_KEY", "--policy", example, env={"ANTHROPIC_API_KEY": "made-up"}
    )
    assert result.stdout == "cloche-secret-ANTHROPIC_API_KEY-placeholder\n"


def test_missing_gate_refuses_the_run_and_doctor_says_so(user):
    assert user.json("doctor")["controls"]["gate"]["state"] == "enforced"
    for name in ("cloche", "cloche-init"):
        user.write(f"../bin/{name}", (user.program.parent / name).read_bytes(), 0o755)
    user.program = user.home / "bin/cloche"
    result = user.inside("echo ran", "--allow", "api.test", expect=125)
    assert "cloche-gate" in result.stderr and not result.stdout
    assert "cloche-gate" in user.json("doctor")["controls"]["gate"]["remedy"]
