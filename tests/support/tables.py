"""Small tables, and Adult, for the audits."""

import csv
import io

from .public import ADULT_COLUMNS, public_file


def as_csv(columns, **dialect):
    """`columns` maps each name to its values."""
    text = io.StringIO()
    writer = csv.writer(text, **{"lineterminator": "\n"} | dialect)
    writer.writerow(columns)
    writer.writerows(zip(*columns.values(), strict=True))
    return text.getvalue()


def adult(keep=lambda number, row: True):
    lines = public_file("adult/adult.data").read_text().splitlines()
    rows = [dict(zip(ADULT_COLUMNS, line.split(", "), strict=True)) for line in lines if line]
    kept = [row for number, row in enumerate(rows) if keep(number, row)]
    return {name: [row[name] for row in kept] for name in ADULT_COLUMNS}


def spreadsheet_variants(columns):
    """The same table as other programs save it, by file name."""
    plain = as_csv(columns)
    commas = {
        name: [str(value).replace(".", ",") if isinstance(value, float) else value for value in row]
        for name, row in columns.items()
    }
    return {
        "marked.csv": "\ufeff" + as_csv(columns, lineterminator="\r\n"),
        "european.csv": as_csv(commas, delimiter=";"),
        "quoted.csv": as_csv(columns, quoting=csv.QUOTE_ALL),
        "wide.tsv": as_csv(columns, delimiter="\t").encode("utf-16"),
        "windows.csv": plain.encode("cp1252"),
        "padded.csv": plain.replace(",", " , ") + "\n\n",
    }
