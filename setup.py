"""Compiles the modules in compiled-modules.txt with mypyc. All else is in pyproject.toml."""

import os
from pathlib import Path

from mypyc.build import mypycify
from setuptools import Extension, setup

# mypyc's checks make small functions look too large to inline. The last three save 4% of a replay or an import.
INLINING = [
    "-fno-semantic-interposition",
    "-fno-plt",
    "--param=max-inline-insns-auto=150",
    "--param=inline-unit-growth=100",
]


def extensions(package: str) -> list[Extension]:
    patterns = Path("compiled-modules.txt").read_text().split()
    paths = {path for pattern in patterns for path in Path().glob(pattern)}
    sources = sorted(str(path) for path in paths if path.parts[0] == package and path.stem != "__init__")
    if not sources or os.environ.get("FOOTFALL_COMPILE") == "no":
        return []
    # The build environment lacks the run-time libraries, so the project's strict check is not repeated here.
    options = ["--config-file=", "--ignore-missing-imports", "--follow-imports=silent"]
    built = mypycify([*options, *sources], group_name=f"{package}._native", debug_level="0")
    for extension in built:
        extension.extra_compile_args += INLINING
        extension.optional = True  # with no C compiler the same source runs interpreted
    return built


setup(ext_modules=extensions("collector") + extensions("analyzer"))
