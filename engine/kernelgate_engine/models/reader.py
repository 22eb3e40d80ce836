"""Has models parsed in another process: in the sandbox, unless they are the person's own."""

import time
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Self

from kernelgate_config.errors import Incomplete
from kernelgate_engine.cache import Cache
from kernelgate_engine.models.records import LFS_POINTER, MAX_MODEL_BYTES, Model
from kernelgate_engine.schemas.standard import installation
from kernelgate_engine.smoke.guest import Guest, GuestFailure, own_interpreter
from kernelgate_engine.smoke.sandbox import Limits, Sandbox, sandbox_problem
from kernelgate_engine.source.tree import Tree, Unreadable

SECONDS_FOR_ONE = 30
SECONDS_FOR_ALL = 180

_ENOUGH_FOR_ANY_PROTOBUF = 16 << 30


class NotRun(Unreadable):
    """This machine or this clone cannot read such a model, whatever the change does to it."""


class ModelReader:
    """Use in `with`. No process starts until a model is missing from the cache."""

    def __init__(self, cache: Cache, isolated: bool) -> None:
        self._cache = cache
        self._isolated = isolated
        self._onnx = installation()
        self._deadline = time.monotonic() + SECONDS_FOR_ALL

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if "_guest" in vars(self):
            self._guest.__exit__(*error)

    def read_each(
        self, tree: Tree, paths: list[str], *, check: bool = False
    ) -> Iterator[tuple[str, Model | Unreadable]]:
        keys = {path: (tree.object_id(path), check, self._onnx) for path in paths}
        known = {path: self._cache.get("models", key, Model) for path, key in keys.items()}
        contents = tree.read_each([path for path in paths if not known[path]], MAX_MODEL_BYTES)
        for path in paths:
            yield path, known[path] or self._read(*next(contents), keys[path], check)

    def _read(self, path: str, content: bytes | Unreadable, key: object, check: bool) -> Model | Unreadable:
        if isinstance(content, Unreadable):
            return content
        if content.startswith(LFS_POINTER):
            return NotRun(path, "it is stored in Git LFS")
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


def read_own_file(file: Path, expand: Iterable[tuple[str, str]] = ()) -> Model:
    with _guest(False, Limits(memory=_ENOUGH_FOR_ANY_PROTOBUF, seconds=SECONDS_FOR_ALL)) as guest:
        try:
            return guest.call("read_file", returns=Model, path=file.absolute(), expand=sorted(expand))
        except GuestFailure as failure:
            raise Incomplete(f"onnx could not read {file}: {failure.message}") from None


def _guest(isolated: bool, limits: Limits) -> Guest:
    return Guest(Sandbox(isolated), own_interpreter(), "kernelgate_engine.models.guest", limits)
