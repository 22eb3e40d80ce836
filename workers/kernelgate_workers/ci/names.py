"""Matches what a person typed with the names of jobs, which may hold spaces, commas and brackets."""

import re
from collections.abc import Iterable

_WORD = re.compile(r"[^\s,\[\]`'\"]+")


def plain(name: str) -> str:
    return re.sub(r"[\s\[\]`'\"]", "", name).casefold()


def split_names(typed: str, known: Iterable[str]) -> tuple[list[str], list[str]]:
    """The known names in `typed`, in plain form, and the phrases left over. The longest name wins."""
    names = set(map(plain, known))
    longest = max(map(len, names), default=0)
    words = list(_WORD.finditer(typed))
    found, leftovers, done = [], [], 0
    for position, word in enumerate(words):
        if word.start() < done:
            continue
        end = None
        for last in words[position : position + longest]:
            phrase = plain(typed[word.start() : last.end()])
            if len(phrase) > longest:
                break
            end = last.end() if phrase in names else end
        if end:
            found.append(plain(typed[word.start() : end]))
            leftovers.append(typed[done : word.start()])
            done = end
    phrases = ",".join([*leftovers, typed[done:]]).split(",")
    return found, [name for phrase in phrases if (name := " ".join(_WORD.findall(phrase)))]
