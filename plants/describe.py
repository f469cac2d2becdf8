"""Makes a plant's table of variables from its modelDescription.xml, so that the two always agree.

usage: describe.py DESCRIPTION.xml HEADER.h
"""

import sys
from pathlib import Path
from xml.etree import ElementTree

HEADER = """// Made by describe.py. Only the plant's own file includes it.
#include <math.h>

#include "plant.h"

enum {{ {names} }};

const char plant_token[] = "{token}";
const Variable plant_variables[] = {{
{rows}}};
const size_t plant_variable_count = {count};
_Static_assert({count} <= MOST_VARIABLES, "raise MOST_VARIABLES");
"""
ROW = '    {{"{name}", {causality}, {start}, {min}, {max}}},\n'


def row(place: int, variable: ElementTree.Element) -> str:
    facts = {"start": "0", "min": "-INFINITY", "max": "INFINITY"}
    for element in variable.iter():  # FMI 2 keeps some of them in a child
        facts.update(element.attrib)
    if int(facts["valueReference"]) != place:
        sys.exit(f"the valueReference of {facts['name']} must be its place, {place}")
    return ROW.format(**{**facts, "causality": facts["causality"].upper()})


def main(description: str, header: str) -> None:
    root = ElementTree.parse(description).getroot()
    variables = root.findall("ModelVariables/*")
    text = HEADER.format(
        names=", ".join(variable.attrib["name"].upper() for variable in variables),
        token=root.get("guid") or root.get("instantiationToken"),
        rows="".join(row(place, variable) for place, variable in enumerate(variables)),
        count=len(variables),
    )
    Path(header).write_text(text)


if __name__ == "__main__":
    main(*sys.argv[1:])
