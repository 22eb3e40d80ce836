"""Kernel hashes that are written in the source: the old-to-new table, and look-ups for minimal builds."""

import re
from collections.abc import Iterator

from kernelgate_engine.cpp.view import View
from kernelgate_engine.manifest.records import HashReference, Place

HINT = "hashes"

_TABLES = ("kernel_hashes", "UpdateHashFor")

_SUFFIX = r"[uUlL]{0,3}\b"
_GAP = r"(?:\s|/\*.{0,200}?\*/|//.*+)*+"
_REFERENCE = re.compile(
    rf'\{{{_GAP}(?:"(?P<label>\w+)"|(?P<old>\d{{1,20}}){_SUFFIX}){_GAP},{_GAP}(?P<new>\d{{1,20}}){_SUFFIX}{_GAP}\}}'
    rf"|\b(?P<alone>\d{{12,20}}){_SUFFIX}"
)
_SMALLEST_LIKELY = 1 << 32


def hash_references(view: View) -> Iterator[HashReference]:
    file = view.file
    if not any(file.find(table) >= 0 for table in _TABLES):
        return
    for found in _REFERENCE.finditer(file.text):
        value, old = int(found["new"] or found["alone"]), int(found["old"]) if found["old"] else None
        is_hash = max(value, old or 0) >= _SMALLEST_LIKELY or "ull" in found[0].lower()
        if is_hash and file.is_code(found.start()) and view.holds(file.terms_at(found.start())):
            place = Place(file.path, file.line_of(found.start()))
            yield HashReference(value, place, old, found["label"] or "")
