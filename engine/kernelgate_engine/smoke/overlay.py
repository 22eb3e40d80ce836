"""A revision's Python, laid over a release wheel."""

import contextlib
import glob
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath

import msgspec

from kernelgate_config.errors import Incomplete
from kernelgate_engine.smoke.environments import Runtime, runtimes_folder
from kernelgate_engine.source.tree import Tree, Unreadable

MAX_OVERLAY_BYTES = 128 << 20

Places = Mapping[str, str]
"""From a file or `folder/` in the repository to its place among the installed packages."""


def installed_path(path: str, places: Places) -> str | None:
    """Where the wheel's build puts a Python file of the repository, if it does."""
    if not path.endswith(".py") or "\\" in path or ".." in PurePosixPath(path).parts:
        return None
    for source in sorted(places, key=len, reverse=True):
        if path == source or (source.endswith("/") and path.startswith(source)):
            return places[source] + path.removeprefix(source)
    return None


@contextlib.contextmanager
def overlaid(runtime: Runtime, tree: Tree, places: Places, removed: Iterable[str] = ()) -> Iterator[Runtime]:
    """`removed` are paths that the change deletes, and that must not live on in the wheel's copy."""
    targets = {path: target for path in tree.paths(tuple(places)) if (target := installed_path(path, places))}

    def lay_over(layer: Path) -> None:
        for target in filter(None, (installed_path(path, places) for path in removed)):
            (layer / target).unlink(missing_ok=True)
        _write(tree, targets, layer)

    with edited_copy(runtime, lay_over) as layer:
        info = msgspec.structs.replace(runtime.info, origin="overlay")
        yield Runtime(info, runtime.interpreter.with_layer(layer), runtime.spec)


@contextlib.contextmanager
def edited_copy(runtime: Runtime, edit: Callable[[Path], None]) -> Iterator[Path]:
    """A folder with a copy of the runtime's package. Its files may be links, so `edit` must replace them."""
    # Beside the environments, so that their files can be linked rather than copied.
    with tempfile.TemporaryDirectory(prefix="overlay-", dir=runtimes_folder()) as name:
        layer = Path(name)
        layer.chmod(0o755)
        try:
            shutil.copytree(package_folder(runtime), layer / runtime.dialect, copy_function=link_or_copy)
            edit(layer)
        except OSError as error:
            raise Incomplete(f"cannot lay files over {runtime.info}: {error}") from None
        yield layer


def _write(tree: Tree, targets: Mapping[str, str], layer: Path) -> None:
    written = 0
    for path, content in tree.read_each(list(targets)):
        if isinstance(content, Unreadable):
            raise content
        written += len(content)
        if written > MAX_OVERLAY_BYTES:
            raise Incomplete(f"the package's Python is over the limit of {MAX_OVERLAY_BYTES >> 20} MiB")
        file = layer / targets[path]
        if file.is_file() and file.read_bytes() == content:
            continue  # The wheel's copy has bytecode.
        file.parent.mkdir(parents=True, exist_ok=True)
        # Writing through the link would edit the release, and its bytecode is the release's too.
        file.unlink(missing_ok=True)
        for stale in (file.parent / "__pycache__").glob(f"{glob.escape(file.stem)}.*.pyc"):
            stale.unlink()
        file.write_bytes(content)


def package_folder(runtime: Runtime) -> Path:
    environment = runtime.interpreter.python.parents[1]
    libraries = [*environment.glob("lib/python*/site-packages"), environment / "Lib/site-packages"]
    for library in (*runtime.interpreter.layers, *libraries):
        if (library / runtime.dialect).is_dir():
            return library / runtime.dialect
    raise Incomplete(f"{runtime.info} has no package named {runtime.dialect}")


def link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
