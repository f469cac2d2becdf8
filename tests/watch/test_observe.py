"""What every run records of its workload, and how that is shown."""

import json
import re
import shutil
import subprocess

import pytest
from support.host import CHECKOUT, PYTHON, finish, need, python_line
from support.servers import events, record_bytes

SECRET = "made-up-secret-for-tests"


def names(branches):
    return {branch["name"]: names(branch["children"]) for branch in branches}


@pytest.mark.vm
def test_each_program_is_recorded_with_its_arguments_and_parent(host):
    host.inside("ls -d 'two words' || (cd /tmp; env true x | cat); exec sleep 0")
    shown = host.show()
    assert names(shown["program_tree"]) == {
        "sh": {"ls": {}, "env": {"true": {}}, "cat": {}, "sleep": {}}
    }
    by_name = {program["name"]: program for program in shown["programs"]}
    assert by_name["ls"]["arguments"] == ["ls", "-d", "two words"]
    assert by_name["true"]["folder"] == "/tmp" and by_name["sh"]["file"].endswith("dash")
    assert by_name["sleep"]["pid"] == by_name["sh"]["pid"]
    assert shown["observed"]["complete"] and shown["observed"]["exec"]["seen"] == 6
    host.cloche("verify", "last")


def test_no_way_of_starting_a_program_goes_unseen(host):
    code = """
import ctypes, os, threading
def start(how):
    if not os.fork():
        how()
    assert os.wait()[1] == 0
def undumpable():
    ctypes.CDLL(None).prctl(4, 0)
    os.execv("/bin/true", ["true", "undumpable"])
def from_memory():
    memory = os.memfd_create("copy")
    os.write(memory, open("/bin/true", "rb").read())
    os.execve(memory, ["true", "memory"], {})
start(undumpable)
start(from_memory)
start(lambda: os.execv(f"/proc/self/fd/{os.open('/bin/true', 0)}", ["true", "proc"]))
start(lambda: threading.Thread(target=os.execv, args=["/bin/true", ["true", "thread"]]).start()
      or threading.Event().wait())
"""
    host.python(code)
    programs = host.show()["programs"][1:]
    assert [p["arguments"][1] for p in programs] == ["undumpable", "memory", "proc", "thread"]
    assert {p["parent"] for p in programs} == {1} and "memfd:copy" in programs[1]["path"]


def test_tracing_can_be_turned_off_and_the_record_says_so(host):
    host.write("old/file")
    host.python("import os; os.rename('old', 'new')", "--trace", "off")
    shown = host.show()
    assert not shown["programs"] and not shown["observed"]["complete"]
    assert shown["controls"]["observation"]["state"] == "weaker"
    assert "drop --trace" in host.inside("true", "--trace=off", "--watch=old", expect=125).stderr


def test_filter_of_its_own_cannot_take_the_calls(host):
    code = """
import ctypes, platform
libc = ctypes.CDLL(None, use_errno=True)
allow = ctypes.c_uint64(0x7FFF0000 << 32 | 6)
program = (ctypes.c_uint64 * 2)(1, ctypes.addressof(allow))
libc.prctl(38, 1, 0, 0, 0)
assert libc.syscall({"x86_64": 317, "aarch64": 277}[platform.machine()], 1, 8, program) >= 0
"""
    host.blocked(python_line(code))


def test_refused_calls_are_counted_and_name_their_flag(host):
    code = """
import ctypes, socket
for _ in range(50):
    assert ctypes.CDLL(None).unshare(0x10000000) == -1
try:
    socket.socket(socket.AF_PACKET)
except OSError as error:
    print(error.errno)
"""
    assert host.python(code).stdout == "97\n"
    unshare, socket = host.show()["refused"]
    assert (unshare["call"], unshare["count"], unshare["remedy"]) == ("unshare", 50, "--nested")
    assert (socket["call"], socket["errno"], socket["name"]) == ("socket", 97, "python3")
    assert "unshare, by python3 (--nested), 50 times" in host.cloche("show", "last").stdout


def test_connection_attempts_are_recorded_with_no_network(host):
    code = """
import socket
socket.socket().connect_ex(("192.0.2.1", 443))
socket.socket(socket.AF_UNIX).connect_ex("/run/some.sock")
try:
    socket.getaddrinfo("api.test", 80)
except OSError:
    pass
"""
    host.python(code)
    connects = host.show()["connects"]
    assert {"/run/some.sock", "192.0.2.1", "localhost"} <= {
        event.get("path") or event["host"] for event in connects
    }
    shown = host.cloche("show", "last").stdout
    assert "(--allow 192.0.2.1:443)" in shown and "a name's lookup" in shown


def test_use_is_sampled(host):
    code = """
import os, time
held = bytearray(b"x" * 50_000_000)
open("/tmp/out", "wb").write(held[:5_000_000])
while time.process_time() < 0.2:
    pass
time.sleep(1.3)
"""
    host.python(code)
    last = [sample for sample in events(host, "sample") if sample["memory_bytes"] > 50e6][-1]
    assert last["cpu_seconds"] > 0.1 and last["tasks"] == 1
    assert 5e6 <= last["written_bytes"] <= host.show()["usage"]["written_bytes"] < 5.1e6


def test_trace_adds_file_opens(host):
    host.write("sub/real", "text")
    script = "ln -s sub/real link; cat link link; cd sub; echo >>real; cat ../gone || true"
    host.inside(script)
    assert not events(host, "open")
    host.inside(script, "--trace", "files")
    root = str(host.workspace)
    opens = [event for event in events(host, "open") if event["path"].startswith(root)]
    assert [(e["name"], e["access"], e["path"][len(root) :], "missing" in e) for e in opens] == [
        ("cat", "read", "/link", False),
        ("sh", "change", "/sub/real", False),
        ("cat", "read", "/gone", True),
    ]
    assert opens[0]["file"] == f"{root}/sub/real"
    assert [opens[0]["seq"], 2] in events(host, "repeats")[0]["counts"]


def test_flood_is_counted_and_the_record_says_so(user):
    code = """
import socket
for port in range(1, 12001):
    with socket.socket(type=socket.SOCK_DGRAM) as peer:
        peer.connect(("127.0.0.1", port))
"""
    user.python(code)
    observed = user.show()["observed"]
    assert observed["connect"] == {"seen": 12000, "recorded": 10000, "repeats": 0, "folded": 2000}
    assert not observed["complete"] and "flood" in user.cloche("show", "last").stdout
    user.cloche("verify", "last")


@pytest.mark.full
def test_flood_of_programs_leaves_room_for_a_new_one(user):
    user.inside('w=$(printf %60000s); for _ in $(seq 1100); do /bin/true "$w"; done; ls')
    shown = user.show()
    observed = shown["observed"]["exec"]
    assert observed["seen"] == 1103 == observed["recorded"] + observed["repeats"]
    assert observed["repeats"] and "ls" in names(shown["program_tree"])["sh"]


def test_arguments_are_scrubbed_even_where_they_are_cut(user):
    script = 'env "$MY_TOKEN" || /bin/true "$(printf %65510s)$MY_TOKEN"'
    user.inside(script + " 2>&1", "--env", "MY_TOKEN", env={"MY_TOKEN": SECRET})
    shown = user.show()
    assert shown["programs"][1]["arguments"] == ["env", "[scrubbed]"]
    assert shown["programs"][-1]["is_cut"] and not shown["observed"]["complete"]
    assert SECRET[:10].encode() not in record_bytes(user)


def test_control_characters_never_reach_the_terminal(user):
    user.write("box/note")
    script = r"""
        n=$(printf 'a\033]0;x\007\r\n\302\233\377'); cp /bin/sleep "box/$n"; "box/$n" 100 &
        until grep -q ^box /proc/$!/cmdline; do :; done; echo ready; read x
    """
    flags = ["--watch", "box", "--trace", "files", "--when", "exec name=a*", "--when", "watch"]
    process = user.begin(script, *flags, "--learn", user.home / "p.yaml")
    texts = [user.cloche(*words).stdout for words in (["ps", "last"], ["ps", "last", "--json"])]
    texts += [finish(process)[1], (user.home / "p.yaml").read_text()]
    for words in (["show"], ["show", "--json"], ["tail"], ["tail", "--json"], ["export"]):
        texts.append(user.cloche(*words, "last").stdout)
    assert all(not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\udc80-\udcff]", text) for text in texts)
    assert all("\\x1b" in texts[index] for index in (0, 2, 4, 6))


def test_show_fits_a_screen_after_many_programs(user):
    user.inside("for i in $(seq 200); do /bin/echo $i | cat >/dev/null; done")
    lines = user.cloche("show", "last").stdout.splitlines()
    assert len(lines) < 20 and any("199 more of cat" in line for line in lines)


def test_tail_follows_a_live_run_to_its_end(user):
    process = user.begin("echo ready; read x; ls -d later")
    tail = user.start([user.program, "tail", "last"])
    assert "start" in tail.stdout.readline()
    finish(process)
    rest = tail.communicate()[0].splitlines()
    assert "ls -d later" in rest[-2] and "exited, with status 2" in rest[-1]
    lines = user.cloche("tail", "last", "--json").stdout.splitlines()
    assert [json.loads(line)["seq"] for line in lines] == list(range(len(lines)))


def test_format_1_still_tells_its_story(user):
    fixture = shutil.copytree(CHECKOUT / "tests/fixtures/watch-1", user.folder / "old")
    user.cloche("verify", fixture / "record", "--key", fixture / "public.pem")
    shown = user.show(fixture / "record")
    assert list(names(shown["program_tree"])["sh"]) == ["cat", "getent", "sleep", "unshare"]
    assert [flag["by"] for flag in shown["flags"]] == ["decoy", "rule"]
    assert shown["interventions"][0]["action"] == "stop" and shown["observed"]["complete"]


class TestExport:
    @pytest.fixture
    def exported(self, user, web):
        need("curl")
        user.inside(f"curl -s {web.url()}; unshare -U true", *web.flags(), expect=1)
        return lambda *words: user.cloche("export", "last", *words).stdout

    def test_spans_form_one_tree(self, exported):
        (resource,) = json.loads(exported())["resourceSpans"]
        spans = {span["spanId"]: span for span in resource["scopeSpans"][0]["spans"]}
        parents = {
            s["name"]: spans.get(s.get("parentSpanId"), {}).get("name") for s in spans.values()
        }
        assert [name for name, parent in parents.items() if not parent] == ["cloche run"]
        assert parents["exec curl"] == "exec sh" and parents["refused"] == "exec unshare"
        assert parents["request api.test"] == "connection api.test"

    def test_every_event_is_a_log_record(self, user, exported):
        (resource,) = json.loads(exported("--signal", "logs"))["resourceLogs"]
        count = len(user.cloche("tail", "last", "--json").stdout.splitlines())
        assert len(resource["scopeLogs"][0]["logRecords"]) == count

    @pytest.mark.full
    @pytest.mark.parametrize("signal, package", [("traces", "trace"), ("logs", "logs")])
    def test_opentelemetrys_own_schema_reads_it(self, exported, signal, package):
        library = CHECKOUT / ".tools/otlp"
        if not library.is_dir():
            pytest.skip("opentelemetry-proto is not installed; scripts/test --full does that")
        code = f"""
import sys
from google.protobuf.json_format import Parse
from opentelemetry.proto.{package}.v1.{package}_pb2 import {signal.title()}Data as Data
print(Parse(sys.stdin.read(), Data()).ByteSize())
"""
        text = exported("--signal", signal).encode()
        size = subprocess.check_output(
            [PYTHON, "-c", code], input=text, env={"PYTHONPATH": library}
        )
        assert int(size) > 1000
