"""Zips an FMU, to the same bytes whenever and wherever it runs.

usage: pack.py OUT.fmu DESCRIPTION.xml BINARY.so PLATFORM
"""

import sys
import zipfile
from pathlib import Path


def main(out: str, description: str, binary: str, platform: str) -> None:
    members = {
        "modelDescription.xml": description,
        f"binaries/{platform}/{Path(binary).name}": binary,
    }
    # Stored, since what deflate writes differs between libraries. A bare ZipInfo is dated 1980.
    with zipfile.ZipFile(out, "w") as fmu:
        for name, source in members.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            fmu.writestr(entry, Path(source).read_bytes())


if __name__ == "__main__":
    main(*sys.argv[1:])
