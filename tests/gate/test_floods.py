"""A slow or flooding client grows neither the gate nor the record without bound."""

import gzip
import time
from pathlib import Path

import pytest
from support.host import BUILD, PATIENCE, PYTHON, finish
from support.servers import events

MIB = 1 << 20


def peak_of_gate(user, code, *flags, **options):
    """Runs the code, and returns its output and the gate's peak memory."""
    script = (
        f"{PYTHON} {user.write('flood.py', code)} >/tmp/out 2>&1; echo over; read x; cat /tmp/out"
    )
    process = user.begin(script, *flags, **options)
    for pid in Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split():
        status = Path(f"/proc/{pid}/status").read_text()
        if "cloche-gate" in status:
            peak = int(status.split("VmHWM:")[1].split()[0]) * 1024
    # A sanitizer keeps freed memory aside, so there the figure means nothing.
    return finish(process)[0], 0 if "sanitized" in BUILD.name else peak


def test_denials_are_folded(user, web):
    code = """
import socket
for index in range(11_000):
    try:
        socket.gethostbyname(f"name{index}.test")
    except OSError:
        pass
"""
    code += f"import urllib.request; urllib.request.urlopen('{web.url()}')"
    result = user.python(code, *web.flags())
    network = user.show()["network"]
    assert (network["denials"], network["events_folded"]) == (11_000, 1000)
    assert len(events(user, "denial")) == 10_000 and len(events(user, "request")) == 1
    assert len(result.stderr.splitlines()) == 21 and len(network["hosts"]) == 502
    assert "api.test" in [host["host"] for host in network["hosts"]]


@pytest.mark.process_only("the guest drops some itself")
def test_packets_that_outrun_the_gate_are_counted(user, web):
    code = """
import socket
peer = socket.socket(type=socket.SOCK_DGRAM)
for _ in range(30_000):
    peer.sendto(bytes(1000), ("192.0.2.1", 9))
"""
    user.python(code, *web.flags())
    network = user.show()["network"]
    assert network["denials"] + network["packets_unseen"] == 30_000


def test_open_connections_are_capped(user, web):
    code = f"""
import socket
held = []
for _ in range(600):
    try:
        held.append(socket.create_connection(("api.test", {web.port})))
        held[-1].sendall(b"GET / HTTP/1.1\\r\\nX: " + b"a" * 60_000)
    except OSError:
        pass
"""
    _, peak = peak_of_gate(user, code, *web.flags(), "--inspect", "*")
    assert peak < 64 * MIB and web.connections == 0
    assert "limit" in {event["kind"] for event in events(user, "denial")}


@pytest.mark.parametrize("look", [[], ["--secret", "KEY@api.test"]])
def test_client_that_never_reads_holds_the_server_back(user, secure, look):
    secure.routes["/endless"] = lambda handler: handler.reply_in_pieces([bytes(MIB)] * 500)
    code = f"""
import time, urllib.request
reply = urllib.request.urlopen("{secure.url("/endless")}")
time.sleep(1)
"""
    _, peak = peak_of_gate(user, code, *secure.flags(), *look, env={"KEY": "made-up-secret"})
    assert peak < 20 * MIB and user.show()["network"]["hosts"][0]["received"] < 50 * MIB


def test_server_that_never_reads_holds_the_client_back(user, tcp):
    server = tcp(lambda peer: time.sleep(PATIENCE))
    code = f"""
import socket
peer = socket.create_connection(("api.test", {server.port}), 1)
peer.sendall(b"PUT / HTTP/1.1\\r\\nHost: api.test\\r\\nContent-Length: 500000000\\r\\n\\r\\n")
peer.sendall(bytes(500_000_000))
"""
    output, peak = peak_of_gate(user, code, *server.flags())
    assert "timed out" in output and peak < 20 * MIB


def test_pipelined_requests_with_no_reader(user):
    code = """
import socket
peer = socket.create_connection(("api.test", 80), 1)
peer.sendall(b"GET / HTTP/1.1\\r\\nHost: api.test\\r\\n\\r\\n" * 3_000_000)
"""
    mock = f"{{host: api.test, routes: [{{text: {'x' * 50_000}}}]}}"
    output, peak = peak_of_gate(user, code, "--mock", mock)
    assert "timed out" in output and peak < 20 * MIB


def test_compression_bomb_streams(user, secure):
    bomb = gzip.compress(bytes(200 * MIB), 1)
    secure.routes["/bomb"] = lambda handler: handler.reply(bomb, Content_Encoding="gzip")
    code = f"""
import urllib.request
reply = urllib.request.urlopen("{secure.url("/bomb")}")
print(sum(map(len, iter(lambda: reply.read(1 << 20), b""))))
"""
    flags = [*secure.flags(), "--secret", "KEY@api.test"]
    output, peak = peak_of_gate(user, code, *flags, env={"KEY": "made-up-secret"})
    assert output == f"{200 * MIB}\n" and peak < 20 * MIB


@pytest.mark.full
def test_slow_head_and_slow_hello_are_cut_off(user, web):
    code = f"""
import socket
peers = [socket.create_connection(("api.test", {web.port})) for _ in range(2)]
peers[0].sendall(b"GET / HTTP/1.1\\r\\n")
peers[1].sendall(b"\\x16\\x03\\x01")
print(peers[0].recv(12).decode())
try:
    peers[1].recv(1)
except ConnectionResetError:
    print("reset")
"""
    assert user.python(code, *web.flags()).stdout == "HTTP/1.1 408\nreset\n"
