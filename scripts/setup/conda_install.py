"""Installs conda-forge packages: conda_install.py PREFIX SPEC..."""

import asyncio
import sys

import rattler


async def install(prefix, specs):
    host = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], specs, virtual_packages=host)
    await rattler.install(records, prefix, show_progress=sys.stderr.isatty())


asyncio.run(install(sys.argv[1], sys.argv[2:]))
