"""Which models may hold a node of some operator, as far as their bytes tell unparsed."""

import re
from collections.abc import Iterable

from kernelgate_engine.cache import Cache
from kernelgate_engine.models.records import LFS_POINTER, MAX_MODEL_BYTES, is_ort
from kernelgate_engine.source.tree import Tree

# As a node's `op_type` in protobuf, and as a string in flatbuffers. `Add` alone is in many other names.
_IN_ONNX = re.compile(rb"\x22[\x02-\x7f]\w{2,127}")
_IN_ORT = re.compile(rb"[\x02-\x7f]\0\0\0\w{2,127}")
# From 48, the length is itself a digit or letter, and the match before it could swallow it.
_ORDINARY_NAME = re.compile(r"\w{2,47}", re.ASCII)
_LONGEST_EXTRACT = 1 << 16
_KEPT_MODELS = 10_000


def models_naming(ops: Iterable[str], tree: Tree, paths: list[str], cache: Cache) -> list[str]:
    """With those that cannot be read. An extract is kept, so each is read once for any operators."""
    extracts = cache.get("models", "extracts", dict[str, bytes | None]) or {}
    ids = {path: tree.entries[path].object_id for path in paths}
    contents = tree.read_each([path for path in paths if ids[path] not in extracts], MAX_MODEL_BYTES)
    if fresh := {ids[path]: _extract(content) for path, content in contents if isinstance(content, bytes)}:
        extracts |= fresh
        cache.put("models", "extracts", dict(list(extracts.items())[-_KEPT_MODELS:]))
    words = [word for op in ops for word in _as_stored(op)]
    return [
        path
        for path in paths
        if (extract := extracts.get(ids[path])) is None or any(word in extract for word in words)
    ]


def _extract(content: bytes) -> bytes | None:
    """None if it may hold any."""
    extract = b"".join({found[0] for found in (_IN_ORT if is_ort(content) else _IN_ONNX).finditer(content)})
    return None if len(extract) > _LONGEST_EXTRACT or content.startswith(LFS_POINTER) else extract


def _as_stored(op: str) -> tuple[bytes, ...]:
    if not _ORDINARY_NAME.fullmatch(op):
        return (b"",)  # No extract would show it, so every model counts.
    return b"\x22" + bytes([len(op)]) + op.encode(), len(op).to_bytes(4, "little") + op.encode()
