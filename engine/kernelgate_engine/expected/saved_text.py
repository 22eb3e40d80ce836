"""An expected file as it was saved: its line ends, its BOM, and what a merge left in it."""

import codecs
import re

import msgspec

from kernelgate_engine.source.tree import Tree, as_text

MAX_EXPECTED_BYTES = 8 << 20

# git's `conflict-marker-size` lengthens the markers. Alone, a longer row of `=` underlines a heading.
_MARKER = re.compile(r"^(?:<{7,}|={7}|>{7,}|\|{7})(?: |$)", re.MULTILINE)


class Damage(msgspec.Struct, frozen=True):
    line: int
    problem: str
    """What follows the file's name in a sentence."""


class SavedText(msgspec.Struct, frozen=True):
    path: str
    content: bytes | None
    """None if the tree has no such file."""
    text: str
    """With plain line ends, and only the first side of each conflict."""
    damage: Damage | None = None
    second_side: str = ""
    """If it has conflicts, the text with the second side of each. It may hold what no source tells."""

    def saved_alike(self, text: str) -> bytes:
        content = self.content or b""
        if content.count(b"\r\n") * 2 > content.count(b"\n"):
            text = text.replace("\n", "\r\n")
        return text.encode("utf-8-sig" if content.startswith(codecs.BOM_UTF8) else "utf-8")


def read_saved(tree: Tree, path: str) -> SavedText:
    if path not in tree:
        return SavedText(path, None, "")
    content = tree.read(path, MAX_EXPECTED_BYTES)
    text = as_text(content).replace("\r", "\n")
    if "\0" in text:
        return SavedText(path, content, "", Damage(1, "is not saved as UTF-8 text"))
    if any(sign in text for sign in ("<<<<<<<", "=======", ">>>>>>>")) and (marker := _MARKER.search(text)):
        damage = Damage(text.count("\n", 0, marker.start()) + 1, "holds the conflict markers of a merge")
        return SavedText(path, content, _side(text, "<"), damage, _side(text, "="))
    return SavedText(path, content, text)


def _side(text: str, opened_by: str) -> str:
    """Markers of another length inside a conflict are those of a merge of merge bases."""
    kept, part, size = [], "", 0
    for line in text.split("\n"):
        word = line.partition(" ")[0]
        if size and word in (sign * size for sign in "<|=>"):
            part, size = ("", 0) if word[0] == ">" else (word[0], size)
        elif not size and _MARKER.match(line):
            part, size = ("<", len(word)) if word[0] == "<" else ("", 0)
        elif part in ("", opened_by):
            kept.append(line)
    return "\n".join(kept)
