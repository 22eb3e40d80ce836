"""Finds the commands in a comment. The comment is read as GitHub shows it, so quotes and code hold none."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

_ADDRESS = r"[^\S\n]*(?:/kernelgate|@(?P<mention>[a-z0-9][\w-]*)(?:\[bot\])?)"
_ANY_ADDRESS = re.compile(rf"^{_ADDRESS}", re.IGNORECASE | re.MULTILINE)
_COMMAND = re.compile(rf"{_ADDRESS}[:,]?(?:\s+(?P<words>.*))?", re.IGNORECASE)
_QUOTING_TAG = re.compile(r"<(/?)(?:blockquote|code|pre|samp|tt)\b", re.IGNORECASE)
# Emphasis and links stay as they were typed, since an argument may hold `_` or `[`.
_MARKDOWN = MarkdownIt("commonmark").disable(["autolink", "emphasis", "entity", "escape", "image", "link"])


class Line(NamedTuple):
    mention: str
    """In lower case. Empty after the slash."""
    words: str


def addressed_lines(comment: str) -> list[Line]:
    """Each line that starts with the slash or a mention, once."""
    comment = re.sub("\r\n?", "\n", comment.removeprefix("\ufeff"))
    if not _ANY_ADDRESS.search(comment):
        return []
    matches = filter(None, map(_COMMAND.fullmatch, _own_lines(_MARKDOWN.parse(comment))))
    lines = (
        Line((each["mention"] or "").lower(), " ".join((each["words"] or "").split())) for each in matches
    )
    return list(dict.fromkeys(lines))


def _own_lines(blocks: list[Token]) -> Iterator[str]:
    open_tags = 0
    for position, block in enumerate(blocks):
        # Not in a quote, a list or a `#` heading.
        is_plain = block.level == 1 and not blocks[position - 1].markup.startswith("#")
        pieces = []
        for token in block.children or [block]:
            if token.type in ("html_block", "html_inline"):
                for closes in _QUOTING_TAG.findall(token.content):
                    open_tags = max(open_tags + (-1 if closes else 1), 0)
            if token.type in ("softbreak", "hardbreak"):
                pieces.append("\n")
            elif not open_tags and not token.content.startswith("<!--"):
                pieces.append(token.markup + token.content.replace("\n", " ") + token.markup)
        if block.type == "inline" and is_plain:
            yield from "".join(pieces).split("\n")
