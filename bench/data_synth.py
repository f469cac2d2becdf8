"""`cloche data synth` against Faker, on the same columns, by CPU time."""

import json
import os
import resource
import statistics
import subprocess
from pathlib import Path

from measures import Bench

FAKER = Path(__file__).resolve().parent.parent / ".tools/peers/faker"
ROWS, FAKER_ROWS = 500_000, 5_000
# Each of our types, and Faker's method for it.
COLUMNS = {
    "uuid": "uuid4",
    "name": "name",
    "email": "email",
    "phone": "phone_number",
    "date_of_birth": "date_of_birth",
    "street": "street_address",
    "city": "city",
    "postcode": "postcode",
    "company": "company",
    "iban": "iban",
    "card": "credit_card_number",
    "ssn": "ssn",
}
# Faker's start-up is left out of its time, and ours is not.
FAKER_DRIVER = """
import csv, sys, time, faker
fake = faker.Faker("en_US", use_weighting=sys.argv[1] == "weighted")
fake.seed_instance(1)
methods = [getattr(fake, name) for name in sys.argv[3:]]
began = time.process_time()
with open("faker.csv", "w") as out:
    csv.writer(out).writerows([method() for method in methods] for _ in range(int(sys.argv[2])))
print(time.process_time() - began)
"""


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def our_rate(bench: Bench, folder: Path) -> float:
    (folder / "schema.yaml").write_text(json.dumps({"rows": ROWS, "columns": list(COLUMNS)}))
    command = [bench.cloche, "data", "synth", "schema.yaml", "-o", "ours.csv"]
    began = children_seconds()
    subprocess.run(command, cwd=folder, env=bench.environment(), capture_output=True, check=True)
    return ROWS / (children_seconds() - began)


def faker_rate(folder: Path, mode: str) -> float:
    command = ["unshare", "--net", *(["--map-current-user"] if os.getuid() else [])]
    command += [str(FAKER / "bin/python"), "-c", FAKER_DRIVER, mode, str(FAKER_ROWS)]
    seconds = subprocess.check_output([*command, *COLUMNS.values()], cwd=folder)
    return FAKER_ROWS / float(seconds)


def speed(bench: Bench) -> None:
    folder = bench.folder("synth")
    ours = statistics.median(our_rate(bench, folder) for _ in range(3))
    print(f"cloche: {ours:,.0f} rows of {len(COLUMNS)} columns a CPU second")
    readable = os.access(FAKER, os.X_OK)
    found = next(FAKER.glob("lib/*/site-packages/[Ff]aker-*.dist-info"), None) if readable else None
    if not found:
        print(f"Faker: skipped, as this user finds none in {FAKER}; run bench/install-peers")
        return
    for mode in ("weighted", "unweighted"):  # its default, and its faster setting
        rate = statistics.median(faker_rate(folder, mode) for _ in range(3))
        version = found.stem.split("-")[1]
        print(f"Faker {version}, {mode}: {rate:,.0f} rows; cloche makes {ours / rate:.0f}x as many")


MEASURES = {"synth-speed": speed}
