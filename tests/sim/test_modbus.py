"""cloche-modbus: first with the test as both its conductor and its client, then in a run."""

import json
import math
import os
import select
import shutil
import signal
import socket
import struct
import subprocess

import pytest
from support.host import CHECKOUT, PATIENCE, PYTHON, wait_until
from support.sim import TOOLS, controller, needs_tools, traced

NAMES = ["--sensor=x", "--sensor=y", "--actuator=u", "--actuator=v"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def frame(request, unit=1):
    return struct.pack(">HHHB", 7, 0, len(request) + 1, unit) + request


def read(first, count, function=4):
    return struct.pack(">BHH", function, first, count)


def write(first, *values):
    count = len(values)
    return struct.pack(f">BHHB{count}f", 16, first, 2 * count, 4 * count, *values)


class Client:
    def __init__(self, port):
        self.link = socket.create_connection(("127.0.0.1", port), PATIENCE / 3)

    def answer(self):
        """None once it has been dropped."""
        try:
            head = self.link.recv(7, socket.MSG_WAITALL)
        except ConnectionResetError:
            return None
        return self.link.recv(struct.unpack(">4xHx", head)[0] - 1) if head else None

    def send(self, *requests):
        self.link.sendall(b"".join(map(frame, requests)))

    def ask(self, request):
        self.send(request)
        return self.answer()

    def sensors(self):
        return struct.unpack(">2xIfff", self.ask(read(0, 8)))

    def is_kept_waiting(self):
        return not select.select([self.link], [], [], 0.03)[0]


class Bridge:
    def __init__(self, user, *flags, script="echo $$; exec sleep 60"):
        self.port = free_port()
        words = [user.program.parent / "cloche-modbus", f"--port={self.port}", *flags, *NAMES]
        self.process = user.start([*words, "--", "sh", "-c", script], stdin=subprocess.PIPE)
        self.greeting = self.process.stderr.readline()

    def client(self):
        return Client(self.port)

    def tell(self, time, x=0, y=0):
        print(json.dumps({"time": time, "x": x, "y": y}), file=self.process.stdin, flush=True)

    def hear(self):
        assert select.select([self.process.stdout], [], [], PATIENCE / 3)[0]
        return json.loads(self.process.stdout.readline())


@pytest.fixture
def start(user):
    bridges = []
    yield lambda *flags, **keys: bridges.append(Bridge(user, *flags, **keys)) or bridges[-1]
    for bridge in bridges:
        out, err = bridge.process.communicate(timeout=PATIENCE)
        assert (out, err) == ("", "")


def test_in_lock_step_a_write_is_answered_with_the_next_sensors_in(start):
    bridge = start()
    client = bridge.client()
    client.send(read(0, 8))
    assert client.is_kept_waiting()
    bridge.tell(0, 1.5, -2)
    assert client.answer() == struct.pack(">BBIfff", 4, 16, 0, 0, 1.5, -2)
    assert client.ask(write(0, 3)) == read(0, 2, 16)
    client.send(write(2, 0.25), read(0, 6))
    assert bridge.hear() == {"u": 3, "v": 0.25}
    assert client.is_kept_waiting()
    bridge.tell(0.5, 4)
    assert client.answer() == read(2, 2, 16)
    assert client.answer() == struct.pack(">BBIff", 4, 12, 1, 0.5, 4)
    assert client.ask(read(0, 4, 3)) == struct.pack(">BBff", 3, 8, 3, 0.25)


def test_each_kind_of_write_can_end_a_step(start):
    bridge = start()
    client = bridge.client()
    bridge.tell(0)
    high, low = struct.unpack(">HH", struct.pack(">f", 1 + 2**-23))
    assert client.ask(read(2, high, 6)) == read(2, high, 6)
    client.send(read(3, low, 6))
    assert bridge.hear() == {"u": 0, "v": 1 + 2**-23}
    bridge.tell(1)
    assert client.answer() == read(3, low, 6)
    client.send(read(0, 2, 23) + write(0, 5, 6)[1:])
    assert bridge.hear() == {"u": 5, "v": 6}
    bridge.tell(2)
    assert client.answer() == struct.pack(">BBf", 23, 4, 5)


def test_what_is_no_number_goes_through(start):
    bridge = start()
    client = bridge.client()
    bridge.tell(0, None, 1e300)
    _, _, x, y = client.sensors()
    assert math.isnan(x) and y == math.inf
    client.send(write(0, math.nan, -math.inf))
    assert bridge.hear() == {"u": None, "v": -math.inf}


def test_in_real_time_the_freshest_whole_write_counts(start):
    bridge = start("--real-time")
    client = bridge.client()
    bridge.tell(0)
    for value in (1, 2, 3):
        assert client.ask(write(0, value, value)) == read(0, 4, 16)
    assert client.ask(write(0, 4)) == read(0, 2, 16)
    assert bridge.hear() == {"u": 1, "v": 1}
    bridge.tell(1)
    assert bridge.hear() == {"u": 3, "v": 3}
    bridge.tell(2)
    wait_until(lambda: client.sensors()[:2] == (2, 2))
    client.ask(write(2, 5))
    assert bridge.hear() == {"u": 4, "v": 5}


def test_connections_come_and_go(start):
    bridge = start()
    bridge.tell(0)
    silent = [bridge.client() for _ in range(20)]
    clients = [bridge.client() for _ in range(4)]
    for step, client in enumerate(clients):
        assert {other.sensors()[0] for other in clients[step:]} == {step}
        client.send(write(0, step, 0))
        client.link.close()
        assert bridge.hear()["u"] == step
        bridge.tell(step + 1)
    assert silent[0].answer() is None
    assert silent[-1].sensors()[0] == 4
    for unit in (0, 255):
        silent[-1].link.sendall(frame(read(1, 1), unit))
        assert silent[-1].answer() == bytes([4, 2, 0, 4])


def test_a_bad_request_gets_an_exception_and_changes_nothing(start):
    bridge = start()
    client = bridge.client()
    bridge.tell(0)
    both = write(0, 1, 2)
    refused = {
        1: [read(0, 1, 1), b"\x2b\x0e\x01\x00", b"\x00"],
        2: [read(7, 2), read(65535, 2), read(4, 1, 3), read(4, 1, 6), write(2, 1, 2)],
        3: [read(0, 0), read(0, 126), b"\x04", b"\x06", b"\x10", b"\x17", both[:-1], both + b"\0"],
    }
    refused[2] += [read(4, 1, 23) + both[1:]]
    refused[3] += [read(4, 0, 16) + b"\0", read(0, 4, 16) + b"\x02ab", read(0, 1, 23)]
    for code, requests in refused.items():
        client.send(*requests)
        for request in requests:
            assert client.answer() == bytes([request[0] | 0x80, code]), request
    assert client.ask(read(0, 4, 3)) == bytes([3, 8]) + bytes(8)


def test_a_broken_or_unfinished_frame_holds_up_nobody(start):
    bridge = start()
    bridge.tell(0, 9)
    slow, whole = bridge.client(), frame(read(4, 2))
    slow.link.sendall(whole[:9])
    for junk in (b"GET / HTTP/1.1\r\n", bytes(8), frame(b""), frame(bytes(254)), frame(b"\x84\2")):
        client = bridge.client()
        client.link.sendall(junk)
        assert client.answer() is None, junk
    quitter = bridge.client()
    quitter.link.sendall(frame(write(0, 1, 2))[:-1])
    quitter.link.close()
    assert bridge.client().sensors() == (0, 0, 9, 0)
    slow.link.sendall(whole[9:])
    assert slow.answer() == struct.pack(">BBf", 4, 4, 9)


def test_the_command_is_told_where_and_ends_with_the_conductor(start):
    bridge = start(script="echo $MODBUS_HOST $MODBUS_PORT $(readlink /proc/$$/fd/0); exit 3")
    assert bridge.greeting.split() == ["127.0.0.1", str(bridge.port), "/dev/null"]
    assert bridge.process.wait(PATIENCE) == 3
    bridge = start()
    os.kill(int(bridge.greeting), signal.SIGKILL)
    assert bridge.process.wait(PATIENCE) == 137
    bridge = start()
    bridge.process.stdin.close()
    bridge.process.stdin = None
    assert bridge.process.wait(PATIENCE) == 0
    assert not os.path.exists(f"/proc/{int(bridge.greeting)}")


def test_what_cannot_start_says_why(user):
    def attempt(*words):
        process = user.start([user.program.parent / "cloche-modbus", *words], stdin=subprocess.PIPE)
        return process.wait(PATIENCE), process.stderr.read()

    usual = [f"--port={free_port()}", *NAMES]
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for status, said, words in [
            (127, "cannot run absent", [*usual, "--", "absent"]),
            (126, "Permission denied", [*usual, "--", user.write("data")]),
            (125, "usage", usual),
            (125, "no port", ["--port=65536"]),
            (125, "is taken", ["--sensor=time"]),
            (125, "cannot listen", [f"--port={taken.getsockname()[1]}", *NAMES, "--", "true"]),
        ]:
            code, err = attempt(*words)
            assert code == status and said in err, words


def test_the_example_passes(user):
    shutil.copytree(CHECKOUT / "examples/modbus", user.workspace, dirs_exist_ok=True)
    assert user.json("sim", "scenario.yaml")["verdict"] == "pass"


LAW = "u = 0 if x is None or x != x else 0.3 * (goal - x) + 0.01 * time"
PYMODBUS = f"""
import os
from pymodbus.client import ModbusTcpClient
plant = ModbusTcpClient(os.environ["MODBUS_HOST"], port=int(os.environ["MODBUS_PORT"]))
single = plant.DATATYPE.FLOAT32
while True:
    registers = plant.read_input_registers(2, count=6).registers
    time, x, goal = plant.convert_from_registers(registers, single)
    {LAW}
    plant.write_registers(0, plant.convert_to_registers(float(u), single))
"""


def pymodbus_controller(user, code):
    shutil.copytree(TOOLS / "pymodbus", user.workspace / "packages/pymodbus")
    user.write("plc.py", code)
    return {
        "command": [PYTHON, "plc.py"],
        "protocol": "modbus",
        "sensors": ["x", "goal"],
        "ro": ["packages"],
        "env": [f"PYTHONPATH={user.workspace}/packages"],
    }


@pytest.mark.full
@needs_tools
def test_pymodbus_gives_the_trace_that_lines_do(user):
    keys = {"duration": 100, "references": {"goal": "5 * sin(time / 7)"}}
    keys["faults"] = [{"kind": "dropout", "sensor": "x", "from": 20, "until": 25}]
    _, lines = traced(user, controller=controller(user, LAW, sensors=["x", "goal"]), **keys)
    _, modbus = traced(user, controller=pymodbus_controller(user, PYMODBUS), **keys)
    assert len(lines["x"]) == 101 and max(lines["x"]) > 4 and lines["u"][22] == 0
    for name in ("x", "u"):
        assert modbus[name] == pytest.approx(lines[name], abs=2e-6)


@pytest.mark.full
@needs_tools
def test_the_envelope_sees_a_nan(user):
    broken = PYMODBUS.replace(LAW, "u = 1 if time < 3 else 'nan'")
    result, trace = traced(
        user,
        expect=1,
        controller=pymodbus_controller(user, broken),
        references={"goal": 0},
        envelope={"safe": {"u": -1}},
    )
    assert "at 3 s the controller sent NaN for u" in result["case"]["controller_failure"]
    assert trace["u"][:5] == [1, 1, 1, -1, -1]
