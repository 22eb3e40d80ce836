"""GitHub's Markdown and diffs, for a terminal."""

import html
import io
import re
import sys
from collections.abc import Iterator

from rich import box
from rich.console import Console, ConsoleOptions, RenderableType
from rich.markdown import CodeBlock, Markdown, TableElement
from rich.padding import Padding
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from kernelgate_cli.output import safe

_WIDEST = 110
_DIFF_STYLES = {"+": "green", "-": "red"}
_LONG_FOLDED_LIST = re.compile(r"<summary>(.*)</summary>\n\n(?:- .*\n){4,}")
_LINE_BREAK = "\ue000"


class _PlainCode(CodeBlock):
    """Wraps where rich's own would cut a line short, and has no background to clash with the terminal's."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[RenderableType]:
        code = self.text.plain.rstrip()
        yield diff_text(code) if self.lexer_name == "diff" else Text(code, style="green")


class _WholeTable(TableElement):
    """Never cuts a hash short."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[RenderableType]:
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, border_style="dim")
        for cell in self.header.row.cells if self.header and self.header.row else ():
            table.add_column(cell.content, overflow="fold", no_wrap=cell.content.plain == "Hash")
        for row in self.body.rows if self.body else ():
            table.add_row(*(Text("\n").join(cell.content.split(_LINE_BREAK)) for cell in row.cells))
        yield table


class _Comment(Markdown):
    elements = {**Markdown.elements, "fence": _PlainCode, "table_open": _WholeTable}


def terminal() -> Console:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    console = Console(highlight=False, emoji=False)
    console.width = min(console.width, _WIDEST) if console.is_terminal else _WIDEST
    return console


def indented(part: RenderableType) -> RenderableType:
    if isinstance(part, Text):  # Padding would fill each line with spaces.
        return Text("\n").join(Text("  ") + line for line in part.split())
    return Padding(part, (0, 0, 0, 2))


def rendered(body: str) -> Markdown:
    """Without a reply's echo, or links to a server that will be gone. Long lists stay folded."""
    body = _LONG_FOLDED_LIST.sub(lambda found: f"▸ {html.unescape(found[1])}\n", safe(body))
    body = re.sub(r"<summary>(.*)</summary>", lambda found: f"\n**{html.unescape(found[1])}**", body)
    body = re.sub(r"(?m)\A<!--.*-->\n(> .*)?|^</?details>$|&#8203;", "", body)
    return _Comment(
        re.sub(r"\[([^\]\n]+)\]\(<?http[^)\s]+\)", r"\1", body.replace("<br>", _LINE_BREAK)).strip()
    )


def card(title: str, content: RenderableType) -> Panel:
    return Panel(content, title=Text(safe(title), style="not dim"), title_align="left", border_style="dim")


def diff_text(patch: str) -> Text:
    lines = (line for line in safe(patch).split("\n") if not line.startswith("@@"))
    return Text("\n").join(Text(line, style=_DIFF_STYLES.get(line[:1], "")) for line in lines)
