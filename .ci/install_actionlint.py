"""Install conda-forge's actionlint: install_actionlint.py PREFIX."""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def main() -> None:
    records = await solve(["conda-forge"], ["actionlint 1.7.*"], virtual_packages=VirtualPackage.detect())
    await install(records, sys.argv[1], show_progress=False)


asyncio.run(main())
os._exit(0)  # rattler's threads can crash the interpreter as it shuts down
