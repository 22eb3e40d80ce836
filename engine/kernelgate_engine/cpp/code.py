"""Prepared code: source text in the form that the expander and the parser work on.

It has no comments. A quoted literal is spelt in hex, so that no search has to step around its brackets
and names. A literal may end in a mark, `@123`, that says where it was written. The mark travels with it
through macros and calls, which is how a finding points inside a wrapper macro.
"""

import re
from collections.abc import Callable
from functools import cache
from string import ascii_letters, digits

from kernelgate_engine.cpp.limits import MAX_BRACKET_DEPTH, NotUnderstood

# Each is possessive and takes an unterminated form too, so that scanning is linear on any input.
LINE_COMMENT = r"//(?:[^\n\\]++|\\.?)*+"
BLOCK_COMMENT = r"/\*(?:[^*]++|\*(?!/))*+(?:\*/)?"
STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
RAW_STRING = r'"(?<=R")(?P<fence>[^\s()\\"]{0,16})\((?:.*?\)(?P=fence)"|.*)'
CHARACTER = r"'(?:[^'\\\n]|\\.\w{0,8})'"
NOT_CODE = f"{LINE_COMMENT}|{BLOCK_COMMENT}|{RAW_STRING}|{STRING}|{CHARACTER}"

MARK = re.compile(r"@\d+")
WORD = re.compile(r"\w+")
WORD_CHARACTERS = f"{ascii_letters}{digits}_"
WORD_BREAKS = frozenset(("", *map(chr, range(128)))).difference(WORD_CHARACTERS, "$")
"""What may stand beside a word. The empty string is the edge of the code."""
TOO_DEEP = f"its brackets do not match, or nest more than {MAX_BRACKET_DEPTH} deep"

# A search skips ahead quickly only if each alternative starts with a plain character.
_NUMBER = "|".join(rf"{digit}(?<![\w.].)(?:[\w.]|'(?=\w))*+" for digit in digits)
_TO_PREPARE = re.compile(f"{NOT_CODE}|{_NUMBER}", re.DOTALL)
_OPENS_NOT_CODE = re.compile("[/\"']")
_QUOTED = re.compile(r"""(["'])0([0-9a-f]*)\1""")
_STRING_PREFIX = re.compile(r"(?<!\w)(?:u8|[uUL])?R$|(?<!\w)(?:u8|[uUL])$")
_SPACE_OUT = bytes(ord(" ") if chr(code) in WORD_BREAKS else code for code in range(256))
_BRACKET_OR_COMMA = re.compile(r"[(\[{<,>}\])]")


def prepare(text: str, first_mark: int = 0) -> str:
    """`first_mark` stands for the first line, and the marks count up from it. With 0 there are none."""
    pieces: list[str] = []
    done = 0
    for match in _TO_PREPARE.finditer(text) if first_mark or _OPENS_NOT_CODE.search(text) else ():
        start, end = match.span()
        before, found = text[done:start], match[0]
        mark = ""
        if first_mark:
            first_mark += before.count("\n")
            mark = f"@{first_mark}"
            first_mark += found.count("\n")
        if found[0] == "/":
            pieces += before, " "
        elif found[0] in "\"'":
            if before[-1:] in ("R", "L", "u", "U", "8"):
                before = _STRING_PREFIX.sub("", before)
            pieces += before, quote(_content(match), found[0]), mark
        else:
            pieces += before, found.replace("'", ""), mark
        done = end
    pieces.append(text[done:])
    # Compilers allow `$` in a name, and MXNet's macros use it. The expander has its own use for it.
    return "".join(pieces).replace("\\\n", "").replace("$", "_S")


def _content(literal: re.Match[str]) -> str:
    if literal["fence"] is None:
        return literal[0][1:-1].replace("\\\n", "")
    fence = len(literal["fence"]) + 2
    return escape(literal[0][fence:-fence])


def escape(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"')


def quote(content: str, delimiter: str = '"') -> str:
    return f"{delimiter}0{content.encode().hex()}{delimiter}"


def unmarked(code: str) -> str:
    return MARK.sub("", code) if "@" in code else code


def readable(code: str) -> str:
    """As a person would write it."""
    spaced = " ".join(unmarked(code).split())
    return _QUOTED.sub(lambda found: found[1] + bytes.fromhex(found[2]).decode() + found[1], spaced)


def excerpt(code: str) -> str:
    text = readable(code)
    return f"`{text}`" if len(text) <= 80 else f"`{text[:77]}...`"


def words(code: str) -> list[str]:
    # Bytes are translated several times as fast as text.
    return code.encode().translate(_SPACE_OUT).decode().split()


def last_word(code: str) -> str:
    return "".join(words(code)[-1:])


def places_of(word: str, code: str, find: Callable[[str, int], int]) -> list[int]:
    """`find` searches `code`."""
    found = []
    end, length = 0, len(word)
    while (at := find(word, end)) >= 0:
        end = at + length
        if code[at - 1 : at] in WORD_BREAKS and code[end : end + 1] in WORD_BREAKS:
            found.append(at)
    return found


def nested(opening: str, closing: str) -> str:
    """The pattern of one bracketed group. Python's `re` has no recursion, so the levels are written out."""
    opening, closing = re.escape(opening), re.escape(closing)
    plain = f"[^{opening}{closing}]*+"
    pattern = f"[{opening}]{plain}[{closing}]"
    for _ in range(MAX_BRACKET_DEPTH - 1):
        pattern = f"[{opening}]{plain}(?:{pattern}{plain})*+[{closing}]"
    return pattern


@cache
def _group() -> re.Pattern[str]:
    return re.compile(nested("([{", ")]}"))


def group_end(code: str, start: int) -> int:
    """Just past the bracket that closes the one at `start`."""
    if group := _group().match(code, start):
        return group.end()
    raise NotUnderstood(TOO_DEEP)


def split_list(code: str) -> list[str]:
    """The items between top-level commas, without empty ones. Commas of template arguments stay."""
    items = []
    start = position = angles = 0
    last_comma = code.rfind(",")
    while found := _BRACKET_OR_COMMA.search(code, position, last_comma + 1):
        sign, at, position = found[0], found.start(), found.end()
        if sign == ",":
            if not angles:
                items.append(code[start:at])
                start = position
        elif sign == "<":
            angles += _opens_template(code, at)
        elif sign == ">":
            angles -= angles > 0 and code[at - 1] != "-"
        else:
            position = group_end(code, at)
    items.append(code[start:])
    return [stripped for item in items if (stripped := item.strip())]


_TEMPLATE_START = re.compile(r"<(?<!<<)(?![<=])[\w\s:,.*&@<()\[\]-]{0,4096}+>")


def _opens_template(code: str, at: int) -> bool:
    found = _TEMPLATE_START.match(code, at)
    return found is not None and "&&" not in found[0]
