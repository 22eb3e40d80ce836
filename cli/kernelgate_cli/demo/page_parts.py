"""GitHub's Markdown and diffs, for a terminal."""

import html
import re
from collections.abc import Iterator

from rich import box
from rich.console import Console, ConsoleOptions, RenderableType
from rich.markdown import CodeBlock, Markdown, TableElement
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from kernelgate_cli.output import safe

_DIFF_STYLES = {"+": "green", "-": "red"}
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


def rendered(body: str) -> Markdown:
    """With what is folded opened, and without links, which lead to a server that will be gone."""
    body = re.sub(r"<summary>(.*)</summary>", lambda found: f"\n**{html.unescape(found[1])}**", safe(body))
    body = re.sub(r"(?m)^(<!--.*-->|</?details>)$|&#8203;|\A<!--.*-->\n> .*", "", body)
    body = re.sub(r"(?m)^#+ (.*)", r"**\1**", body).replace("<br>", _LINE_BREAK)
    return _Comment(re.sub(r"\[([^\]\n]+)\]\(<?http[^)\s]+\)", r"\1", body), style="none")


def card(title: str, content: RenderableType) -> Panel:
    return Panel(content, title=Text(safe(title), style="not dim"), title_align="left", border_style="dim")


def diff_text(patch: str) -> Text:
    lines = (line for line in safe(patch).split("\n") if not line.startswith("@@"))
    return Text("\n").join(Text(line, style=_DIFF_STYLES.get(line[:1], "")) for line in lines)
