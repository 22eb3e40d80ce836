"""Writing into a work tree, for `init` and `update`."""

import os
from collections.abc import Mapping
from pathlib import Path

from kernelgate_cli import output
from kernelgate_config.errors import KernelgateError
from kernelgate_engine.cache import Cache
from kernelgate_engine.expected.saved_text import MAX_EXPECTED_BYTES
from kernelgate_engine.expected.update import is_expected_file
from kernelgate_engine.snapshot import Snapshot
from kernelgate_engine.source.repository import Repository
from kernelgate_engine.source.tree import REGULAR_MODES

_SKIPPED = (
    "Some of these files are ignored, or outside the sparse checkout. "
    "Add them with `git add --force --sparse`."
)


def work_snapshot(repository: Repository) -> Snapshot:
    """An unedited file is read from git, but with `core.autocrlf` the one on disk has other line ends."""
    folder, snapshot = repository.work_folder, Snapshot.of(repository, None, Cache.default())
    files = {
        path: file.read_bytes()
        for path, entry in snapshot.tree.entries.items()
        if is_expected_file(path) and entry.mode in REGULAR_MODES
        if (file := folder / path).is_file() and file.stat().st_size <= MAX_EXPECTED_BYTES
    }
    return Snapshot(snapshot.tree.with_files(files), snapshot.policy, snapshot.cache)


def write_files(repository: Repository, files: Mapping[str, bytes | None], output_format: str) -> None:
    """None removes a file."""
    folder = repository.work_folder
    for path in files:
        if (folder / path).resolve() != folder.resolve() / path:
            raise KernelgateError(output.safe(f"{path} is behind a symbolic link, so nothing was written"))
    for path, content in files.items():
        try:
            _write(folder / path, content)
        except OSError as error:
            raise KernelgateError(output.safe(f"cannot write {path}: {error.strerror}")) from None
        if output_format == "text":
            output.echo(output.safe(f"{'Removed' if content is None else 'Wrote'} {path}"))
    written = [path for path, content in files.items() if content is not None]
    if output_format == "json":
        output.print_json({"written": written, "removed": [path for path in files if path not in written]})
    if written and _git_would_skip(repository, written):
        output.echo(_SKIPPED, err=True)


def _git_would_skip(repository: Repository, paths: list[str]) -> bool:
    status, _, _ = repository.git.add(
        "--dry-run", "--", *paths, with_extended_output=True, with_exceptions=False
    )
    return bool(status == 1)


def _write(file: Path, content: bytes | None) -> None:
    """Through a draft, so that a full disk or an interruption leaves the old file whole."""
    if content is None:
        file.unlink(missing_ok=True)
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name}.{os.urandom(4).hex()}")
    try:
        draft.write_bytes(content)
        if file.exists():
            draft.chmod(file.stat().st_mode)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
