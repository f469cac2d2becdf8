"""Mocks, recording and replay, and faults."""

import gzip
import json
import shutil
import time
from pathlib import Path

from support.host import CHECKOUT
from support.servers import echo_bytes, events, record_bytes, send_raw, status_of

SECRET = "made-up-secret-for-tests"
MOCK = """
mock:
  - host: weather.test
    routes:
      - {method: GET, path: /today, text: '{"sky": "clear"}'}
      - path: /maps/*
        file: map.png
        headers: {Cache-Control: no-store}
      - {method: POST, status: 201}
"""


def test_mock_answers_from_text_and_files(host):
    host.write("map.png", bytes(range(256)) * 4000)
    script = """
        curl -sS -w ' %{content_type}\\n' https://weather.test/today?where=here
        curl -sS -D /tmp/head http://weather.test/maps/a | cmp - map.png
        grep -c -e no-store -e image/png /tmp/head
        curl -sSI http://weather.test/maps/a | grep -c 1024000
    """
    script += status_of("https://weather.test/any", "--data-binary @map.png")
    script += status_of("https://weather.test/missing")
    result = host.inside(script, "--policy", host.write("../mock.yaml", MOCK))
    assert result.stdout == '{"sky": "clear"} application/json\n2\n1\n201\n404\n'
    assert "no route for GET /missing" in result.stderr
    assert {event["source"] for event in events(host, "request")} == {"mock"}


def test_mocked_host_is_never_dialled(user, web):
    mock = f"{{host: 'api.test:{web.port}', routes: [{{text: mocked}}]}}"
    flags = [*web.flags(), "--mock", mock]
    assert user.inside(f"curl -sS {web.url()}", *flags).stdout == "mocked"
    send_raw(user, web.port, [b"\0raw"], *flags)
    assert web.connections == 0
    user.inside(f"curl -sS {web.url()}", *web.flags(), "--mock", "{host: api.test, routes: {}}")
    assert web.connections == 0


def test_show_tells_reached_from_simulated_and_failed(user, web, tcp):
    gone = tcp(echo_bytes)
    gone.stop()
    flags = [*web.flags(), *gone.flags("gone.test"), "--mock", "{host: mock.test, routes: {}}"]
    user.inside(f"curl -s {web.url()} mock.test gone.test:{gone.port} || true", *flags)
    lines = dict(line.split(None, 1) for line in user.cloche("show", "last").stdout.splitlines())
    assert lines["reached"].startswith("api.test") and lines["simulated"].startswith("mock.test")
    assert lines["failed"] == f"gone.test:{gone.port}: Connection refused"


class TestReplay:
    def record(self, host, server, script, *flags, **options):
        result = host.inside(script, *server.flags(), "--record-net", *flags, **options)
        server.stop()
        return result.stdout

    def test_same_bytes_with_no_server(self, host, secure):
        counter = iter(range(100))
        secure.routes["/count"] = lambda handler: handler.reply(f"{next(counter)}\n", X_Own="yes")
        secure.routes["/packed"] = lambda handler: handler.reply(
            gzip.compress(b"packed\n"), Content_Encoding="gzip"
        )
        secure.routes["/binary"] = lambda handler: handler.reply_in_pieces(
            [b"\0\xff", b"\xc3", b"\xa9"]
        )
        host.write("upload", "some text")
        script = f"""
            curl -sSi {secure.url("/count")} {secure.url("/count")}
            curl -sSI {secure.url("/count")}
            curl -sS --compressed {secure.url("/packed")} {secure.url("/binary")}
            curl -sS '{secure.url("/bytes?n=3000000")}' | cksum
            curl -sS -F file=@upload {secure.url("/count")}
            curl -sS -H "Authorization: Bearer $KEY" {secure.url("/echo")}
        """
        first = self.record(host, secure, script, "--secret", "KEY@api.test", env={"KEY": SECRET})
        assert host.show()["network"]["exchanges_recorded"] == 8
        host.cloche("verify", "last")
        connections = secure.connections
        for _ in range(2):
            assert host.inside(script, "--replay", "last").stdout == first
        assert secure.connections == connections
        network = host.show()["network"]
        assert (network["replay_differences"], network["replay_unused"]) == (0, 0)
        assert {event["source"] for event in events(host, "request")} == {"replay"}

    def test_replay_reaches_no_server_even_if_allowed(self, user, web, tcp):
        user.inside(f"curl -sS {web.url()}", *web.flags(), "--record-net")
        run = user.show()["id"]
        result = user.inside(status_of(web.url("/new")), *web.flags(), "--replay", run)
        assert result.stdout == "412\n" and web.connections == 1
        other = tcp(echo_bytes)
        send_raw(user, other.port, [b"\0raw"], *other.flags(), "--replay", run)
        assert other.connections == 0

    def test_erased_exchanges_cannot_be_replayed(self, user, web):
        user.inside(f"curl -sS {web.url()}", *web.flags(), "--record-net")
        user.cloche("erase", "last", "--reason", "they hold personal data")
        assert "were erased" in user.inside("true", "--replay", "last", expect=125).stderr

    def test_first_difference_is_reported(self, user, web):
        def ask(*bodies):
            return "".join(status_of(web.url("/chat"), f"-d '{body}'") for body in bodies)

        self.record(user, web, ask("one", "say two", "three"))
        result = user.inside(ask("one", "say 2", "four"), "--replay", "last")
        assert result.stdout.split() == ["200", "412", "412"]
        (line,) = result.stderr.splitlines()
        assert "request 2 of the replay" in line and "differs from byte 4" in line
        assert "`say 2`" in line and "`say two`" in line
        assert user.show()["network"]["first_difference"]["request"] == 2
        assert "request 2, POST" in user.cloche("show", "last").stdout

    def test_only_a_new_denial_is_a_difference(self, user, web):
        self.record(user, web, "getent hosts old.test || true")
        user.inside("getent hosts old.test || true", "--replay", "last")
        assert user.show()["network"]["replay_differences"] == 0
        result = user.inside("getent hosts new.test || true", "--replay", "last")
        assert "new.test" in result.stderr and "--allow" not in result.stderr
        assert "new.test is the first to differ" in user.cloche("show", "last").stdout

    def test_cookie_comes_back_without_its_value(self, user, web):
        web.routes["/in"] = lambda handler: handler.reply("", Set_Cookie="id=private; Path=/")
        script = f"curl -sSi {web.url('/in')} | grep -i cookie"
        self.record(user, web, script)
        assert "id=scrubbed; Path=/" in user.inside(script, "--replay", "last").stdout

    def test_no_credential_is_kept(self, user, secure):
        secure.routes["/login"] = lambda handler: handler.reply(
            gzip.compress(b"\xff" + handler.body),
            Content_Encoding="gzip",
            Set_Cookie="id=cookie-value",
        )
        user.write("header", "Authorization: Bearer never-declared")
        script = f'curl -sS -H @header -d "$MY_TOKEN" "{secure.url("/login?t=$MY_TOKEN")}" | cksum'
        self.record(user, secure, script, "--env", "MY_TOKEN", env={"MY_TOKEN": SECRET})
        lines = Path(user.show()["record"], "exchanges.jsonl").read_text().splitlines()
        (body,) = (part for part in map(json.loads, lines) if part["part"] == "reply_body")
        assert body["base64"] == "/1tzY3J1YmJlZF0="  # \xff[scrubbed]
        for private in (SECRET, "never-declared", "cookie-value"):
            assert private.encode() not in record_bytes(user)
        user.inside(script, "--replay", "last", "--env", "MY_TOKEN=another-value")
        assert user.show()["network"]["replay_differences"] == 0

    def test_broken_exchanges_break_again(self, user, tcp):
        replies = iter([b"", b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nshort"])
        server = tcp(lambda peer: peer.recv(65536) and peer.sendall(next(replies)))
        script = f"curl -s http://api.test:{server.port}/ || echo ' failed'; " * 2
        assert self.record(user, server, script) == " failed\nshort failed\n"
        assert user.inside(script, "--replay", "last").stdout == " failed\nshort failed\n"

    def test_recording_is_capped(self, user, web):
        script = f"curl -sS '{web.url('/bytes?n=1000000')}' | wc -c"
        result = user.inside(script, *web.flags(), "--record-net", "--record-net-limit", "100K")
        assert result.stdout == "1000000\n" and "--record-net-limit" in result.stderr
        assert user.show()["network"]["recording_truncated"] is True
        assert Path(user.show()["record"], "exchanges.jsonl").stat().st_size <= 100 * 1024
        assert "was cut off" in user.inside(script, "--replay", "last").stderr
        assert user.show()["network"]["replay_differences"] == 1

    def test_record_must_verify_and_have_exchanges(self, user, web):
        user.inside("true", *web.flags())
        assert "--record-net" in user.inside("true", "--replay", "last", expect=125).stderr
        self.record(user, web, f"curl -sS {web.url()}")
        exchanges = Path(user.show()["record"], "exchanges.jsonl")
        exchanges.write_text(exchanges.read_text().replace("hello", "howdy"))
        assert "was changed" in user.inside("true", "--replay", "last", expect=125).stderr

    def test_format_1_from_another_machine_still_replays(self, user):
        fixture = shutil.copytree(CHECKOUT / "tests/fixtures/replay-1", user.folder / "old")
        script = "curl -sS https://weather.test/today -d question"
        flags = ["--replay", fixture / "record"]
        assert "--replay-key" in user.inside(script, *flags, expect=125).stderr
        result = user.inside(script, *flags, "--replay-key", fixture / "public.pem")
        assert result.stdout == "clear"


class TestFaults:
    def statuses(self, user, web, *flags):
        code = f"""
import urllib.request
for _ in range(60):
    try:
        print(urllib.request.urlopen("{web.url()}").status)
    except OSError as error:
        print(getattr(error, "status", "reset"))
"""
        return user.python(code, *web.flags(), *flags).stdout.split()

    def test_same_seed_same_faults(self, user, web):
        fault = ["--fault", "api.test error=0.3 status=429 reset=0.2"]
        first = self.statuses(user, web, *fault, "--seed", "7")
        assert set(first) == {"200", "429", "reset"} and len(web.requests) == first.count("200")
        assert len(events(user, "fault")) == 60 - first.count("200")
        assert self.statuses(user, web, *fault, "--seed", "7") == first
        assert self.statuses(user, web, *fault, "--seed", "8") != first

    def test_other_hosts_are_spared(self, user, web):
        flags = [*web.flags("other.test"), "--fault", "other.test reset=1"]
        assert set(self.statuses(user, web, *flags)) == {"200"}

    def test_reset_of_an_uninspected_connection(self, user, secure):
        flags = [*secure.flags(), "--fault", "api.test reset=1"]
        assert user.inside(status_of(secure.url()), *flags).stdout == "000\n"
        assert not secure.requests

    # These two check only that nothing comes early, which no slow machine can upset.
    def test_delay_and_jitter(self, user, web, secure):
        for server in (web, secure):
            script = f"curl -s -o /dev/null -w '%{{time_total}}' {server.url()}"
            fault = ["--fault", "api.test delay=200ms jitter=100ms"]
            seconds = float(user.inside(script, *server.flags(), *fault).stdout)
            (event,) = events(user, "fault")
            assert 200 < event["delay_ms"] <= 300 and seconds * 1000 >= event["delay_ms"]

    def test_bandwidth(self, user, secure):
        began = time.monotonic()
        script = f"curl -sS '{secure.url('/bytes?n=250000')}' | wc -c"
        result = user.inside(script, *secure.flags(), "--fault", "* bandwidth=500K")
        assert result.stdout == "250000\n" and time.monotonic() - began > 0.4
