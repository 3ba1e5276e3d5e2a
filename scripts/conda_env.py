"""Create an environment from conda-forge without conda, through py-rattler."""

import argparse
import asyncio
from pathlib import Path

import rattler
import yaml


async def create(prefix: Path, specs: list[str]) -> None:
    records = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path)
    parser.add_argument("specs", nargs="*")
    parser.add_argument("--file", type=Path, help="an environment.yml; its pip section is left out")
    options = parser.parse_args()
    listed = yaml.safe_load(options.file.read_text())["dependencies"] if options.file else []
    asyncio.run(create(options.prefix, [*options.specs, *(spec for spec in listed if isinstance(spec, str))]))
