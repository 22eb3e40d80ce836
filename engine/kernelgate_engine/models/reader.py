"""Has models parsed in another process: in the sandbox, unless they are the person's own."""

import time
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Self

from kernelgate_config.errors import Incomplete
from kernelgate_engine.cache import Cache
from kernelgate_engine.models.records import Model
from kernelgate_engine.schemas.standard import installation
from kernelgate_engine.smoke.guest import Guest, GuestFailure, own_interpreter
from kernelgate_engine.smoke.sandbox import Limits, Sandbox, sandbox_problem
from kernelgate_engine.source.tree import Tree, Unreadable, blob_id_of

MAX_MODEL_BYTES = 128 << 20
SECONDS_FOR_ONE = 30
SECONDS_FOR_ALL = 180

_LFS_POINTER = b"version https://git-lfs"
_ENOUGH_FOR_ANY_PROTOBUF = 16 << 30


class NotRun(Unreadable):
    """This machine or this clone cannot read such a model, whatever the change does to it."""


class ModelReader:
    """Use in `with`. No process starts until a model is missing from the cache."""

    def __init__(self, cache: Cache, isolated: bool) -> None:
        self._cache = cache
        self._isolated = isolated
        self._deadline = time.monotonic() + SECONDS_FOR_ALL

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if "_guest" in vars(self):
            self._guest.__exit__(*error)

    def read_each(
        self, tree: Tree, paths: list[str], *, check: bool = False, naming: Iterable[str] | None = None
    ) -> Iterator[tuple[str, Model | Unreadable]]:
        """With `naming`, a file that holds none of these operators' names is passed over unparsed."""
        words = None if naming is None else [word for name in naming for word in _as_stored(name)]
        for path, content in tree.read_each(paths, MAX_MODEL_BYTES):
            if isinstance(content, Unreadable):
                yield path, content
            elif content.startswith(_LFS_POINTER):
                yield path, NotRun(path, "it is stored in Git LFS")
            elif words is None or any(word in content for word in words):
                yield path, self._read(path, content, check)

    def _read(self, path: str, content: bytes, check: bool) -> Model | Unreadable:
        key = blob_id_of(content), check, installation()
        if known := self._cache.get("models", key, Model):
            return known
        if self._isolated and (problem := sandbox_problem()):
            return NotRun(path, f"models are parsed only in the sandbox, and {problem}")
        if time.monotonic() > self._deadline:
            return Unreadable(path, f"the {SECONDS_FOR_ALL} s for reading models were used up")
        try:
            model = self._guest.call("read", returns=Model, encoded=content, check=check)
        except GuestFailure as failure:
            if failure.kind in ("import", "hang"):
                return Unreadable(path, f"onnx could not read it: {failure.message}")
            return Model(unparsed=f"onnx fails on it: {failure.message}")
        self._cache.put("models", key, model)
        return model

    @cached_property
    def _guest(self) -> Guest:
        return _guest(self._isolated, Limits(seconds=SECONDS_FOR_ONE))


def _as_stored(op: str) -> tuple[bytes, ...]:
    """As a node's `op_type` in protobuf, and as a string in flatbuffers. `Add` alone is in many names."""
    name = op.encode()
    if len(name) >= 1 << 7:  # protobuf would write the length in two bytes.
        return (name,)
    return b"\x22" + bytes([len(name)]) + name, len(name).to_bytes(4, "little") + name


def read_own_file(file: Path, expand: Iterable[tuple[str, str]] = ()) -> Model:
    with _guest(False, Limits(memory=_ENOUGH_FOR_ANY_PROTOBUF, seconds=SECONDS_FOR_ALL)) as guest:
        try:
            return guest.call("read_file", returns=Model, path=file.absolute(), expand=sorted(expand))
        except GuestFailure as failure:
            raise Incomplete(f"onnx could not read {file}: {failure.message}") from None


def _guest(isolated: bool, limits: Limits) -> Guest:
    return Guest(Sandbox(isolated), own_interpreter(), "kernelgate_engine.models.guest", limits)
