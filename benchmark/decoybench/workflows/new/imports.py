"""Finding the modules of `reference` that a new submission needs a copy of."""

import ast
from collections.abc import Iterator, Mapping
from pathlib import Path

from decoybench.support import paths


def with_imports(copies: Mapping[str, Path]) -> dict[str, Path]:
    """The files, by their paths from the submission's folder, and all of `reference` that they import."""
    found = dict(copies)
    unread = [file for file in found.values() if file.suffix == ".py"]
    while unread:
        for name in _imported(unread.pop()):
            if name not in found and (file := paths.SUBMISSIONS / name).is_file():
                found[name] = file
                unread.append(file)
    return found


def _imported(file: Path) -> Iterator[str]:
    """Every path that the file's imports could mean, with the packages on the way."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        source = node.module.split(".") if isinstance(node, ast.ImportFrom) and node.module else []
        for parts in (source + alias.name.split(".") for alias in node.names):
            for depth in range(1, len(parts) + 1) if parts[0] == "reference" else ():
                yield from ("/".join(parts[:depth]) + ending for ending in (".py", "/__init__.py"))
