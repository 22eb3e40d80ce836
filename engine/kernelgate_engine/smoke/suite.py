"""What a suite of smoke checks declares, and what it is given to run on."""

import contextlib
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

from kernelgate_engine.smoke.change import Change, read_change
from kernelgate_engine.smoke.environments import Runtime
from kernelgate_engine.smoke.overlay import Places, installed_path, overlaid
from kernelgate_engine.smoke.records import Check
from kernelgate_engine.smoke.sandbox import Sandbox
from kernelgate_engine.source.tree import SYMLINK_MODE

__all__ = ["Change", "Progress", "Suite", "Trial", "read_change"]

Progress = Callable[[int, int], None]
"""Is told how many steps are done, and how many there are."""


@dataclass(frozen=True)
class Suite:
    name: str
    run: Callable[["Trial"], Iterable[Check]]
    packages: Mapping[str, str]
    """By dialect, the package whose releases it runs on."""
    python: Mapping[str, Places]
    """By dialect, the repository's Python that it exercises."""
    native: Callable[[Change], list[str]] = lambda change: change.native_paths
    """The changed C++ that it would exercise, had it a wheel built from it."""
    checks_import: bool = False
    """It reports a runtime that does not import by itself, which saves importing each one twice."""

    def changed_python(self, change: Change) -> list[str]:
        places = self.python[change.profile.dialect]
        return [path for path in change.paths if installed_path(path, places)]


@dataclass(frozen=True)
class Trial:
    suite: Suite
    sandbox: Sandbox
    head: Runtime
    base: Runtime | None = None
    """None when there is no change to judge."""
    change: Change | None = None
    progress: Progress = lambda done, total: None
    models: Sequence[Path] = ()
    only: Sequence[str] = ()
    """Glob patterns of the cases to run. Empty for all."""

    @property
    def runs_changed_code(self) -> bool:
        return self.head.info.origin != "release"

    def selected_keys(self, name: str) -> list[str]:
        """`only` holds `NAME` or `NAME/KEY`. These are its patterns for the keys of one name."""
        parts = (pattern.partition("/") for pattern in self.only or ["*"])
        return [key or "*" for names, _, key in parts if fnmatchcase(name, names)]

    def selects(self, name: str, key: str) -> bool:
        return any(fnmatchcase(key, pattern) for pattern in self.selected_keys(name))

    def command(self, *arguments: str) -> str:
        """What repeats this trial in a clone of the repository."""
        words = ["kernelgate", "smoke", self.suite.name, *arguments, "--runtime", self.head.spec]
        if self.change:
            words += ["--base", str(self.change.base.commit)[:12]]
            words += ["--head", self.change.head.commit[:12]] if self.change.head.commit else []
        return shlex.join(words if self.sandbox.isolated else [*words, "--no-sandbox"])


def overlay_of(
    suite: Suite, change: Change, runtime: Runtime, side: Literal["head", "base"]
) -> contextlib.AbstractContextManager[Runtime]:
    places = suite.python[change.profile.dialect]
    # Links are not followed. Where the base has one, the wheel's copy of the file stands.
    base = change.base
    links = [path for path in base.paths(tuple(places)) if base.entries[path].mode == SYMLINK_MODE]
    if side == "base":
        return overlaid(runtime, base.with_entries(dict.fromkeys(links)), places)
    head = change.head.with_entries(dict.fromkeys(set(links) - set(change.paths)))
    return overlaid(runtime, head, places, [path for path in change.paths if path not in change.head])
