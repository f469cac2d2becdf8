"""Our HTTP codec against h11, on seeded messages: well-formed ones, and mutations of them."""

import json
import random
import re
import subprocess
from collections import Counter
from dataclasses import dataclass, replace

import pytest
from support.host import BUILD, PATIENCE

h11 = pytest.importorskip("h11")

TOKEN = b"abcxyzABCXYZ0189!#$%&'*+-.^_`|~"
VISIBLE = bytes(range(0x21, 0x7F))
TEXT = VISIBLE + b"  \t\x80\x85\xa0\xff"
HOP_FIELDS = b"connection keep-alive proxy-connection proxy-authorization te trailer upgrade"
ESSENTIAL = {b"host", b"content-length", b"content-encoding"}
COMMON_FIELDS = [
    (b"Accept", b"*/*"),
    (b"Connection", b"keep-alive"),
    (b"Connection", b"Close, Cookie, Host, Content-Length"),
    (b"Cookie", b'a=1; b="2"'),
    (b"Content-Encoding", b"gzip"),
    (b"Expect", b"100-continue"),
    (b"TE", b"trailers"),
    (b"Upgrade", b"websocket"),
]
SPLINTERS = [
    *(bytes([byte]) for byte in b'\r\n \t\0\v\f\x7f\x85\xa0:;,="\\+-_0159afx#@/'),
    *(b"\r\n", b"\r\n ", b"\r\n\r\n", b"0x", b"0\r\n\r\n", b"f" * 16, b"9" * 19, b"chunked"),
]
LINES = [
    *(b"Content-Length:" + value for value in (b" 0", b" 3", b"03", b" 3, 3", b" +3", b"", b" x")),
    *(
        b"Transfer-Encoding:" + value
        for value in (b" chunked", b"\tCHUNKED ", b" gzip, chunked", b" chunked,", b" identity")
    ),
    *(b"Transfer-Encoding : chunked", b" folded", b"Host: other.example", b"0", b""),
]


@dataclass(frozen=True)
class Case:
    answers: str | None  # the method that a response answers; None for a request
    data: bytes


@dataclass(frozen=True)
class Message:
    start: tuple
    fields: list
    body: bytes
    used: int


def word(rng, alphabet, shortest=1, longest=12):
    return bytes(rng.choices(alphabet, k=rng.randint(shortest, longest)))


def field_line(rng, name, value):
    name = rng.choice([name, name, name.lower(), name.upper()])
    return name + b":" + word(rng, b"  \t", 0, 2) + value + word(rng, b" \t", 0, 1) + b"\r\n"


def any_field(rng):
    if rng.random() < 0.5:
        return rng.choice(COMMON_FIELDS)
    return b"X" + word(rng, TOKEN), word(rng, TEXT, 0, rng.choice([8, 40, 400]))


def size_line(rng, size):
    extensions = [b" ", b";a", b"; a=b;c", b';a="b \\" ;\x80"']
    after = rng.choice(extensions) if rng.random() < 0.3 else b""
    return rng.choice([b"%x", b"%X", b"%08x"]) % size + after + b"\r\n"


def content(rng, shortest):
    return word(rng, b"\r\n\r\n0a;\0\xff", shortest, 40)


def framed_body(rng, framings):
    framing = rng.choice(framings)
    if framing == "chunked":
        chunks = [content(rng, 1) for _ in range(rng.randint(0, 3))]
        body = b"".join(size_line(rng, len(chunk)) + chunk + b"\r\n" for chunk in chunks)
        trailers = b"".join(field_line(rng, *any_field(rng)) for _ in range(rng.randint(0, 2)))
        coding = (b"Transfer-Encoding", rng.choice([b"chunked", b"Chunked"]))
        return [coding], body + size_line(rng, 0) + trailers + b"\r\n"
    if framing == "length":
        body = content(rng, 0)
        return [(b"Content-Length", rng.choice([b"%d", b"%d", b"%06d"]) % len(body))], body
    return [], b""


def request_line(rng, version):
    method = rng.choice([b"GET", b"POST", b"HEAD", b"OPTIONS", b"CONNECT", word(rng, TOKEN)])
    path = b"/" + word(rng, VISIBLE.replace(b"#", b""), 0, 30)
    targets = [path, path, b"http://example.com:8080" + path] + [b"*"] * (method == b"OPTIONS")
    target = b"example.com:443" if method == b"CONNECT" else rng.choice(targets)
    return b" ".join([method, target, version])


def well_formed(rng, is_request):
    version = rng.choice([b"HTTP/1.1"] * 4 + [b"HTTP/1.0"])
    framings = ["none", "length"] + ["chunked"] * 2 * (version == b"HTTP/1.1")
    fields = [any_field(rng) for _ in range(rng.randint(0, 4))]
    if is_request:
        answers, line = None, request_line(rng, version)
        fields.append((b"Host", rng.choice([b"example.com", b"A-b_c.example:80", b"[::1]:8"])))
        has_body = not line.startswith(b"CONNECT ")
    else:
        answers = rng.choice(["GET"] * 6 + ["HEAD", "CONNECT"])
        status = rng.choice([200] * 6 + [100, 101, 103, 204, 206, 304, 404, 502, 999])
        line = b"%s %d%s" % (version, status, rng.choice([b" OK", b"", b" " + word(rng, TEXT, 0)]))
        has_body = status >= 200 and status != 204
    framing_fields, body = framed_body(rng, framings if has_body else ["none"])
    fields += framing_fields
    rng.shuffle(fields)
    lines = b"".join(field_line(rng, *field) for field in fields)
    following = rng.choice([b"", b"\r\n", b"GET /next HTTP/1.1\r\nHost: a\r\n\r\n"])
    return Case(answers, line + b"\r\n" + lines + b"\r\n" + body + following)


def mutated(rng, case):
    data = case.data
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        starts = [0] + [match.end() for match in re.finditer(b"\n", data)]
        # Framing is decided at the edges of lines, so most changes go there.
        near_edge = max(0, rng.choice(starts) + rng.randint(-4, 2))
        at = near_edge if rng.random() < 0.6 else rng.randint(0, len(data))
        kind = rng.randrange(5)
        if kind == 0:
            at = rng.choice(starts)
            data = data[:at] + rng.choice(LINES) + b"\r\n" + data[at:]
        elif kind == 1:
            data = data[:at] + data[at + rng.randint(1, 4) :]
        elif kind == 2:
            data = data[:at] + rng.randbytes(1) + data[at + 1 :]
        else:
            data = data[:at] + rng.choice(SPLINTERS) + data[at + rng.randint(0, 1) :]
    return replace(case, data=data)


def read_ours(rng, cases):
    records = b"".join(
        f"{case.answers or '-'} {rng.choice([1, 7, 1 << 20])} {len(case.data)}\n".encode()
        + case.data
        for case in cases
    )
    driver = BUILD / "tests" / "http_driver"
    assert driver.is_file(), f"{driver} is missing: build with -Dtests=true"
    done = subprocess.run([driver], input=records, capture_output=True, timeout=PATIENCE)
    assert (done.returncode, done.stderr) == (0, b"")
    return zip(cases, map(json.loads, done.stdout.splitlines()), strict=True)


def our_message(case, reply):
    method, target, reason, body = (
        bytes.fromhex(reply[key]) for key in ("method", "target", "reason", "body")
    )
    start = (reply["status"], reason) if case.answers else (method, target)
    fields = [(bytes.fromhex(name), bytes.fromhex(value)) for name, value in reply["fields"]]
    # h11 hands this one value over in lower case.
    fields = [(n, v.lower() if n.lower() == b"transfer-encoding" else v) for n, v in fields]
    return Message((*start, b"1.%d" % reply["minor"]), fields, body, reply["used"])


def h11_connection(answers):
    connection = h11.Connection(h11.CLIENT if answers else h11.SERVER)
    if answers:
        # Without an offer to upgrade, h11 refuses status 101.
        offer = [("Host", "a"), ("Upgrade", "websocket")]
        connection.send(h11.Request(method=answers, target="a:1", headers=offer))
        connection.send(h11.EndOfMessage())
    return connection


def read_h11(case):
    """The message, or h11's complaint."""
    connection = h11_connection(case.answers)
    # RFC 9112, section 2.2 has a server skip empty lines before a request. h11 does not.
    connection.receive_data(case.data if case.answers else re.sub(rb"\A(\r\n)+", b"", case.data))
    connection.receive_data(b"")
    body = b""
    try:
        head = connection.next_event()
        if isinstance(head, h11.ConnectionClosed):
            return "no message"
        while connection.their_state is h11.SEND_BODY:
            body += getattr(connection.next_event(), "data", b"")
    except h11.RemoteProtocolError as error:
        return str(error)
    start = (head.status_code, head.reason) if case.answers else (head.method, head.target)
    used = len(case.data) - len(connection.trailing_data[0])
    return Message((*start, head.http_version), head.headers.raw_items(), body, used)


def passed_on(fields):
    options = b",".join(value for name, value in fields if name.lower() == b"connection")
    named = {option.strip(b" \t").lower() for option in options.split(b",")} - ESSENTIAL
    dropped = {*HOP_FIELDS.split(), *named, b"transfer-encoding"}
    return [
        (name, b"%d" % int(value) if name.lower() == b"content-length" else value)
        for name, value in fields
        if name.lower() not in dropped
    ]


def compare(case, reply):
    if reply["verdict"] == "more":
        assert isinstance(read_h11(case), str), f"we wait, but h11 is done with {case}"
    if reply["verdict"] != "done":
        return
    ours = our_message(case, reply)
    assert read_h11(case) == ours, case
    written = bytes.fromhex(reply["written"])
    fields = passed_on(ours.fields)
    assert read_h11(replace(case, data=written)) in [
        replace(ours, fields=fields + framing, used=len(written))
        for framing in ([], [(b"Transfer-Encoding", b"chunked")])
    ], case


@pytest.mark.parametrize("kind", ["request", "response"])
def test_both_accept_well_formed_messages(kind):
    rng = random.Random(1)
    cases = [well_formed(rng, kind == "request") for _ in range(1500)]
    for case, reply in read_ours(rng, cases):
        assert reply["verdict"] == "done", (case, bytes.fromhex(reply["error"]))
        compare(case, reply)


@pytest.mark.parametrize("kind", ["request", "response"])
def test_h11_reads_alike_whatever_we_accept(kind):
    rng = random.Random(2)
    cases = [mutated(rng, well_formed(rng, kind == "request")) for _ in range(8000)]
    verdicts = Counter()
    for case, reply in read_ours(rng, cases):
        compare(case, reply)
        verdicts[reply["verdict"]] += 1
    print(dict(verdicts))
    assert min(verdicts["done"], verdicts["bad"]) > len(cases) / 10, "the mutations test little"
