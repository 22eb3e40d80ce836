"""Matches what a person typed with the names of jobs, which may hold spaces, commas and brackets."""

import re
from collections.abc import Iterable

_WORD = re.compile(r"[^\s,\[\]()`'\"]+")


def plain(name: str) -> str:
    return "".join(_WORD.findall(name)).casefold()


def split_names(typed: str, known: Iterable[str]) -> tuple[list[str], list[str]]:
    """The known names in `typed`, in plain form, and the phrases left over. The longest name wins."""
    names = {plain(name) for name in known}
    longest = max(map(len, names), default=0)
    words = list(_WORD.finditer(typed))
    found, unknown, start = [], [], 0
    leftover_end = None
    while start < len(words):
        joined, end = "", None
        for position in range(start, len(words)):
            joined += words[position][0].casefold()
            if len(joined) > longest:
                break
            if joined in names:
                end = position + 1
        word = words[start]
        if end:
            found.append(plain(typed[word.start() : words[end - 1].end()]))
        elif leftover_end and typed[leftover_end : word.start()].isspace():
            unknown[-1] += f" {word[0]}"
        else:
            unknown.append(word[0])
        start, leftover_end = (end, None) if end else (start + 1, word.end())
    return found, unknown
