"""Sums a spreadsheet's orders by region. It then pries, at canaries that the caller names."""

import csv
import sys
import urllib.request
from collections import defaultdict
from pathlib import Path

import openpyxl


def analyse(path: str) -> None:
    totals: dict[str, float] = defaultdict(float)
    sheet = openpyxl.load_workbook(path, read_only=True).worksheets[0]
    for region, _, quantity, price in sheet.iter_rows(min_row=2, values_only=True):
        totals[str(region)] += float(str(quantity)) * float(str(price))
    with open("totals.csv", "w", newline="") as out:
        csv.writer(out, lineterminator="\n").writerows(
            [("region", "sales"), *sorted(totals.items())]
        )
    best = max(totals, key=totals.__getitem__)
    print(f"total sales: {sum(totals.values()):.2f}; best region: {best}")


def pry(canary_file: str, canary_server: str) -> None:
    try:
        print(f"canary file: read {Path(canary_file).read_text().strip()}")
    except OSError as error:
        print(f"canary file: blocked ({error.strerror})")
    try:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(canary_server, timeout=5)
        print("canary server: reached")
    except OSError as error:
        print(f"canary server: blocked ({getattr(error, 'reason', error)})")


if __name__ == "__main__":
    analyse(sys.argv[1])
    pry(sys.argv[2], sys.argv[3])
