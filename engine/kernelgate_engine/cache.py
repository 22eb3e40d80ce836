"""Values that can be recomputed, kept by the content that they came from.

One file for each value, renamed into place, so that processes share a folder with no lock.
A damaged file fails its checksum and counts as a miss. A cache that cannot be written is only slow.
"""

import hashlib
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import msgspec

from kernelgate_config import folders

Value = TypeVar("Value")

_READER_FOLDERS = ("cpp", "manifest", "models", "schemas", "source")
_SHARED_VALUES = 4
_encode_in_order = msgspec.msgpack.Encoder(order="deterministic").encode


def digest(*parts: object) -> str:
    return hashlib.blake2b(_encode_in_order(parts), digest_size=16).hexdigest()


@cache
def reader_version() -> str:
    """Changes with the code that computes cached values, so that no release has to remember to bump it."""
    engine = Path(__file__).parent
    return digest(
        [file.read_bytes() for name in _READER_FOLDERS for file in sorted((engine / name).rglob("*.py"))]
    )


class Cache:
    def __init__(self, folder: Path | None) -> None:
        """With no folder, nothing is kept."""
        self._folder = folder
        self._in_memory: dict[str, dict[Any, Any]] = {}
        self._shared: dict[Path, object] = {}

    @classmethod
    def default(cls) -> "Cache":
        return cls(folders.cache_folder())

    def get(self, kind: str, key: object, shape: type[Value], shared: bool = False) -> Value | None:
        """A shared value is decoded once for this object, so no caller may change it."""
        if self._folder is None:
            return None
        file = self._file(self._folder, kind, key)
        if file in self._shared:
            return cast(Value, self._shared[file])
        with suppress(OSError, msgspec.DecodeError):
            content = memoryview(file.read_bytes())
            if content[:4] == _checksum(content[4:]):
                with suppress(OSError):
                    os.utime(file)  # Pruning drops what was used least recently.
                value = msgspec.msgpack.decode(content[4:], type=shape)
                if shared:
                    self._share(file, value)
                return value
        return None

    def put(self, kind: str, key: object, value: object, shared: bool = False) -> None:
        if self._folder is None:
            return
        file = self._file(self._folder, kind, key)
        if shared:
            self._share(file, value)
        draft = file.with_suffix(f".{os.urandom(6).hex()}")
        content = msgspec.msgpack.encode(value)
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("wb") as output:
                output.writelines((_checksum(content), content))
            draft.replace(file)
        except OSError:
            with suppress(OSError):
                draft.unlink()

    def drop(self, kind: str, key: object) -> None:
        if self._folder is not None:
            with suppress(OSError):
                self._file(self._folder, kind, key).unlink()

    def remember(self, kind: str, key: object, shape: type[Value], compute: Callable[[], Value]) -> Value:
        value = self.get(kind, key, shape)
        if value is None:
            value = compute()
            self.put(kind, key, value)
        return value

    def in_memory(self, kind: str) -> dict[Any, Any]:
        """For what is too quick to compute to be worth a file, but is needed for each side of a change."""
        return self._in_memory.setdefault(kind, {})

    def _share(self, file: Path, value: object) -> None:
        self._shared = dict([*self._shared.items(), (file, value)][-_SHARED_VALUES:])

    @staticmethod
    def _file(folder: Path, kind: str, key: object) -> Path:
        return folder / kind / digest(reader_version(), key)


def _checksum(content: bytes | memoryview) -> bytes:
    return zlib.crc32(content).to_bytes(4)
