"""The hash by which a saved `.ort` model names a kernel."""

from collections.abc import Iterable

import mmh3

from kernelgate_engine.manifest.records import ONNX_DOMAIN, Constraint

_SEED_BITS = (1 << 32) - 1
# The lowest three bits are kept free for a version of the scheme.
_HASH_BITS = (1 << 64) - 8


def kernel_hash(provider: str, domain: str, op: str, since: int, constraints: Iterable[Constraint]) -> int:
    """The end of the range is not hashed, so closing a range keeps the hash."""
    texts = ["" if domain == ONNX_DOMAIN else domain, provider]
    for constraint in sorted(constraints, key=lambda each: each.name):
        texts += constraint.name, *sorted(constraint.types)
    state = 0
    for data in (op.encode(), (since & _SEED_BITS).to_bytes(4, "little"), *map(str.encode, texts)):
        state = mmh3.mmh3_x86_128_uintdigest(data, state & _SEED_BITS)
    return state & _HASH_BITS
