"""One small table, in each of the ways that programs save it."""

import csv
import io
import json
import os
from pathlib import Path

import pytest

from support.host import CHECKOUT

ANN, BOB, CARD = "ann.lee@mailbox.org", "bob@firma.de", "4532 0151 1283 0366"
HEADER = ["id", "note", "size"]
ROWS = [
    ["1", f'café “€5”, said "so"; write to {ANN} today', "10"],
    ["2", "nothing here", "20"],
    ["3", f"two\nlines {BOB} and {CARD}", "30"],
]
PLANTED = [(1, ANN, "email"), (3, BOB, "email"), (3, CARD, "card")]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def delimited(delimiter=",", ending="\n", **options):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator="\n", **options).writerows([HEADER, *ROWS])
    return out.getvalue().replace("\n", ending)


# File name: text, encoding.
SAVED = {
    "plain.csv": (delimited(), "utf-8"),
    "unended.csv": (delimited().rstrip(), "utf-8"),
    "excel.csv": ("\ufeff" + delimited(ending="\r\n") + ",,\r\n\r\n", "utf-8"),
    "mac.csv": (delimited(ending="\r"), "utf-8"),
    "quoted.csv": (delimited(quoting=csv.QUOTE_ALL), "utf-8"),
    "spaced.csv": (delimited("\x01", quoting=csv.QUOTE_ALL).replace("\x01", ", "), "utf-8"),
    "german.csv": (delimited(";", "\r\n"), "cp1252"),
    "declared.csv": ("sep=;\r\n" + delimited(";", "\r\n"), "utf-8"),
    "titled.csv": ("Notes of the week,,\n,,\n" + delimited(), "utf-8"),
    "unicode.txt": ("\ufeff" + delimited("\t", "\r\n"), "utf-16-le"),
    "big.tsv": ("\ufeffNotes 🙂\n\n" + delimited("\t"), "utf-16-be"),
    "unnamed": (delimited("|"), "utf-8"),
    "lines.jsonl": ("".join(json.dumps(record) + "\n" for record in RECORDS), "utf-8"),
    "list.json": (json.dumps(RECORDS, indent=2, ensure_ascii=False).replace("\n", "\r\n"), "utf-8"),
    "held.json": (json.dumps({"n": 3, "page": {"rows": RECORDS}, "more": [1]}), "utf-8"),
    "powershell.json": ("\ufeff" + json.dumps(RECORDS, ensure_ascii=False), "utf-16-le"),
}


def public(name):
    path = Path(os.environ.get("CLOCHE_TEST_DATA", CHECKOUT.parent / "shared/data"), name)
    if not path.exists():
        pytest.skip(f"{path} is missing; set CLOCHE_TEST_DATA")
    return path.read_bytes()
