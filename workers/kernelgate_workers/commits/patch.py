"""A change to text files, in the form that `git apply` takes."""

import difflib
import re
from collections.abc import Mapping

from kernelgate_engine.source.tree import Tree


def patch_of(tree: Tree, files: Mapping[str, bytes | None]) -> str:
    lines: list[str] = []
    for path, new in files.items():
        old = tree.read(path) if path in tree else None
        names = ("/dev/null" if old is None else f"a/{path}", "/dev/null" if new is None else f"b/{path}")
        lines += difflib.unified_diff(_lines(old), _lines(new), *names)
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )


def _lines(content: bytes | None) -> list[str]:
    """Only a line feed ends a line for git."""
    return re.findall(r".*\n|.+", (content or b"").decode(errors="surrogateescape"))
