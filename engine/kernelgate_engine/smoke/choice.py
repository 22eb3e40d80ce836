"""Which runtime stands for the head of a change, and which for its base."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from kernelgate_config.errors import KernelgateError
from kernelgate_engine.smoke.change import Change
from kernelgate_engine.smoke.environments import Runtime, install, install_wheel, nearest_release
from kernelgate_engine.smoke.suite import Suite, overlay_of
from kernelgate_engine.source.tree import Tree

VERSION_PLACES = {
    "VERSION_NUMBER": r"^\s*(\d+\.\d+\.\d+)",
    "python/mxnet/libinfo.py": r"""(?m)^__version__ = ["'](\d+\.\d+\.\d+)""",
}


@contextlib.contextmanager
def chosen_runtimes(
    suite: Suite, change: Change | None, spec: str | None, head_wheel: Path | None, base_wheel: Path | None
) -> Iterator[tuple[Runtime, Runtime | None]]:
    """The head's and the base's. A wheel counts as built from the head; a requirement names a release."""
    given = install_wheel(head_wheel) if head_wheel else install(spec) if spec else None
    if change is None:
        yield given or install(suite.packages["onnxruntime"]), None
        return
    if given and given.dialect != change.profile.dialect:
        raise KernelgateError(
            f"{given.info.package} is not a build of this repository's {change.profile.dialect}"
        )
    if given and given.info.origin != "release":
        yield given, install_wheel(base_wheel) if base_wheel else _nearest(suite, change)
        return
    release = given or _nearest(suite, change)
    if not suite.changed_python(change):
        yield release, release
        return
    with (
        overlay_of(suite, change, release, "head") as head,
        overlay_of(suite, change, release, "base") as base,
    ):
        yield head, base


def version_of(tree: Tree) -> str | None:
    for path, pattern in VERSION_PLACES.items():
        if path in tree and (found := re.search(pattern, tree.text(path))):
            return found[1]
    return None


def _nearest(suite: Suite, change: Change) -> Runtime:
    return nearest_release(suite.packages[change.profile.dialect], version_of(change.base))
