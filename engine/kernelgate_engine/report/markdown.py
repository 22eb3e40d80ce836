"""GitHub Markdown in which untrusted text stays text: no mention, link, image, HTML or stray table cell."""

import re
from collections.abc import Iterable, Sequence

_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKUP = re.compile(r"[\\`*\[\]~$|]|(?<![^\W_])_|_(?![^\W_])|^[-+=#]|(?<=\d)[.)](?=\s)")
# GitHub links these after it has rendered the Markdown, so a backslash does not stop it.
_AUTOLINK = re.compile(r"[@#](?=\w)|:(?=//|[\w+-]+:)|(?<=\bwww)(?=\.)|(?<=\bGH)(?=-\d)", re.IGNORECASE)
_CODE_SPAN = re.compile(r"`([^`\n]+)`")
_ZERO_WIDTH_SPACE = "&#8203;"


def printable(untrusted: str) -> str:
    """Without the characters that move a terminal's cursor or reorder a line."""
    return _INVISIBLE.sub("\ufffd", untrusted.replace("\r\n", "\n"))


def text(untrusted: str) -> str:
    line = re.sub(r"\s+", " ", printable(untrusted))
    line = line.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    line = _AUTOLINK.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", line)
    return _MARKUP.sub(r"\\\g<0>", line)


def code(untrusted: str) -> str:
    line = " ".join(printable(untrusted).split())
    fence = _fence(line, 1)
    return f"{fence} {line} {fence}" if "`" in line else f"{fence}{line or ' '}{fence}"


def block(untrusted: str, language: str = "") -> str:
    fence = _fence(untrusted, 3)
    return f"{fence}{language}\n{printable(untrusted).removesuffix(chr(10))}\n{fence}"


def prose(message: str) -> str:
    """Untrusted text in which `backticks` mark code."""
    pieces = _CODE_SPAN.split(message.replace("``", "` `"))
    return "".join(code(piece) if position % 2 else text(piece) for position, piece in enumerate(pieces))


def folded(title: str, body: str) -> str:
    """`title` is plain text, and `body` is Markdown."""
    import html

    return f"<details>\n<summary>{html.escape(printable(title))}</summary>\n\n{body}\n\n</details>"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Of cells that are Markdown already. A bar ends a cell even inside a code span."""
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(re.sub(r"(?<!\\)\|", r"\|", c) for c in line) + " |" for line in lines)


def _fence(content: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", content))])
