"""An expected file as it was saved: its line ends, its BOM, and what a merge left in it."""

import codecs
import re

import msgspec

from kernelgate_engine.source.tree import Tree, as_text

MAX_EXPECTED_BYTES = 8 << 20

_MARKER = re.compile(r"^(?:<{7}|={7}|>{7}|\|{7})(?: |$)", re.MULTILINE)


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
        return SavedText(path, content, _first_side(text), damage)
    return SavedText(path, content, text)


def _first_side(text: str) -> str:
    kept, keeping = [], True
    for line in text.split("\n"):
        if _MARKER.match(line):
            keeping = line[0] in "<>"
        elif keeping:
            kept.append(line)
    return "\n".join(kept)
