"""Holds a tank's level over Modbus TCP, with nothing but the standard library."""

import math
import os
import socket
import struct

READ_INPUT_REGISTERS, WRITE_REGISTERS = 4, 16
IDLE_VOLTS, GAIN, RESET_SECONDS = 3.0, 1.0, 300.0

link = socket.create_connection((os.environ["MODBUS_HOST"], int(os.environ["MODBUS_PORT"])))
answers = link.makefile("rb")


def ask(request: bytes) -> bytes:
    link.sendall(struct.pack(">HHHB", 0, 0, len(request) + 1, 1) + request)
    (length,) = struct.unpack(">4xHx", answers.read(7))
    answer = answers.read(length - 1)
    if answer[0] != request[0]:
        raise SystemExit(f"Modbus exception {answer[1]}")
    return answer


pump, integral, before = 0.0, IDLE_VOLTS, 0.0
while True:
    registers = ask(struct.pack(">BHH", READ_INPUT_REGISTERS, 0, 8))[2:]
    _, time, level, goal = struct.unpack(">Ifff", registers)
    if not math.isnan(level):  # through a dropout, the pump stays as it is
        integral += GAIN * (goal - level) * (time - before) / RESET_SECONDS
        pump = min(max(integral + GAIN * (goal - level), 0.0), 10.0)
    before = time
    ask(struct.pack(">BHHBf", WRITE_REGISTERS, 0, 2, 4, pump))
