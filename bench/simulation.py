"""What a step of `cloche sim` costs, open and closed, and its memory."""

import json
import os
import subprocess
from pathlib import Path

from harness import Contender, ratio, time_once, timings
from measures import Bench

PEERS = Path(__file__).resolve().parent.parent / ".tools/sim"
OPEN_STEPS, CLOSED_STEPS = 200_000, 50_000
OPEN_LOOP = {"inputs": {"pump": "3 + sin(time / 100)"}}
# Only the simulation is timed: neither Python's start nor, in the bare loop, the unpacking.
FMPY = """
import sys, time, math, numpy, fmpy
from fmpy.fmi2 import FMU2Slave
path, steps = sys.argv[1], int(sys.argv[2])
times = numpy.arange(steps + 1.0)
signal = numpy.rec.fromarrays([times, 3 + numpy.sin(times / 100)], names="time,pump")
start = time.perf_counter()
fmpy.simulate_fmu(path, stop_time=steps, output_interval=1, input=signal)
print(time.perf_counter() - start)
model = fmpy.read_model_description(path)
of = lambda kind: [v.valueReference for v in model.modelVariables if v.causality == kind]
fmu = FMU2Slave(guid=model.guid, unzipDirectory=fmpy.extract(path, sys.argv[3]), instanceName="a",
                modelIdentifier=model.coSimulation.modelIdentifier)
fmu.instantiate(); fmu.setupExperiment()
fmu.enterInitializationMode(); fmu.exitInitializationMode()
inputs, outputs, rows, start = of("input"), of("output"), [], time.perf_counter()
for step in range(steps):
    fmu.setReal(inputs, [3 + math.sin(step / 100)])
    fmu.doStep(step, 1)
    rows.append(fmu.getReal(outputs))
print(time.perf_counter() - start)
"""


def simulation(bench: Bench, steps: int, keys: dict[str, object]) -> Contender:
    path = bench.scratch / f"scenario-{len(keys)}-{steps}.yaml"
    requirements = {"dry": "always (lower < 9.9 and (lower > 6 -> eventually[0,900] lower < 9))"}
    usual = {"plant": {"fmu": "tanks"}, "step": 1, "duration": steps, "requirements": requirements}
    path.write_text(json.dumps(usual | keys))
    return Contender("cloche", [bench.cloche, "sim", str(path)], bench.scratch, bench.environment())


def open_loop(bench: Bench) -> None:
    if not os.access(PEERS, os.R_OK):
        print("open loop: FMPy is missing or out of this user's reach; see scripts/clients")
        return
    ours = simulation(bench, OPEN_STEPS, dict(OPEN_LOOP))
    peers = [timings("FMPy's simulate_fmu"), timings("a bare loop over FMPy's calls")]
    command = ["/usr/bin/python3", "-c", FMPY, "plants/tanks.fmu", str(OPEN_STEPS)]
    command.append(str(bench.folder("unpacked")))
    environment = bench.environment() | {"PYTHONPATH": str(PEERS)}
    for _ in range(max(bench.rounds // 200, 3)):
        ours.seconds.append(time_once(ours))
        printed = subprocess.check_output(command, cwd=bench.scratch, env=environment)
        for peer, seconds in zip(peers, printed.split(), strict=True):
            peer.seconds.append(float(seconds))
    print(f"open loop: {OPEN_STEPS / ours.median:,.0f} steps a second, start and record included")
    for peer in peers:
        print(f"  {ratio(peer, ours)} the rate of {peer.name}, {OPEN_STEPS / peer.median:,.0f}")


def closed_loop(bench: Bench) -> None:
    subprocess.run(["cc", "-O2", "-o", "loop", "loop.c"], cwd=bench.scratch, check=True)
    keys: dict[str, object] = {"controller": {"command": ["./loop"], "sensors": ["level"]}}
    for where, prefix in (
        ("any processor", []),
        ("one processor", ["/usr/bin/taskset", "-c", "0"]),
    ):
        ours, peer = simulation(bench, CLOSED_STEPS, keys), timings("pipes")
        ours.command[:0] = prefix
        for _ in range(max(bench.rounds // 100, 3)):
            ours.seconds.append(time_once(ours))
            trips = [*prefix, str(bench.scratch / "loop"), str(2 * CLOSED_STEPS)]
            peer.seconds.append(float(subprocess.check_output(trips)))
        print(
            f"closed loop on {where}: {ratio(ours, peer)} of two bare round trips; "
            f"{ours.median / CLOSED_STEPS * 1e6:.1f} us a step against "
            f"{peer.median / CLOSED_STEPS * 1e6:.1f}"
        )


def memory(bench: Bench) -> None:
    for steps in (10_000, 1_000_000, 10_000_000):
        ours = simulation(bench, steps, dict(OPEN_LOOP))
        timed = ["/usr/bin/time", "-f", "%M", *ours.command]
        done = subprocess.run(timed, env=ours.environment, capture_output=True, check=True)
        print(f"{steps:,} steps: its largest process peaks at {int(done.stderr.split()[-1])} KiB")


MEASURES = {"sim-open": open_loop, "sim-closed": closed_loop, "sim-memory": memory}
