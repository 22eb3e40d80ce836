"""The parts of the docs that come from the code. Each module here renders the block of its name."""

import importlib
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]

_BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end generated -->)", re.DOTALL)


def pages() -> list[Path]:
    return sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def regenerated(page: str) -> str:
    return _BLOCK.sub(lambda block: f"{block[1]}{_render(block[2]).strip()}\n{block[3]}", page)


def _render(name: str) -> str:
    rendered: str = importlib.import_module(f"{__name__}.{name}").render()
    return rendered
