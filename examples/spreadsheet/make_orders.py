"""Writes the demo's spreadsheet: 500 made-up orders."""

import random
import sys

import openpyxl

PRICES = {"seed tray": 4.5, "cloche": 19.0, "trowel": 8.25, "twine": 2.0}


def main(path: str) -> None:
    draw = random.Random(7)
    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    sheet.append(["region", "item", "quantity", "price"])
    for _ in range(500):
        item = draw.choice(list(PRICES))
        region = draw.choice(["north", "south", "east", "west"])
        sheet.append([region, item, draw.randint(1, 20), PRICES[item]])
    book.save(path)


if __name__ == "__main__":
    main(sys.argv[1])
