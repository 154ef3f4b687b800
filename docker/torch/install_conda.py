"""Install conda-forge's CPU build of torch, with its own Python: install_conda.py PINS PREFIX."""

import asyncio
import os
import sys
from pathlib import Path

from rattler import VirtualPackage, install, solve


async def main(pins: Path, prefix: Path) -> None:
    # As constraints, because another architecture needs only some of these packages.
    constraints = [line for line in pins.read_text().splitlines() if not line.startswith("#")]
    records = await solve(
        ["conda-forge"],
        ["pytorch-cpu", "pip"],
        constraints=constraints,
        virtual_packages=VirtualPackage.detect(),
    )
    await install(records, prefix, show_progress=False)


asyncio.run(main(Path(sys.argv[1]), Path(sys.argv[2])))
os._exit(0)  # rattler's threads can crash the interpreter as it shuts down
