"""The sample runtime, and a pull request to it."""

from pathlib import Path

TITLE = "Support opset 16 in RoiAlign"

_FOLDER = Path(__file__).parent.parent / "sample"


def sample_base() -> dict[str, bytes]:
    return _files(_FOLDER / "base")


def sample_change() -> dict[str, bytes]:
    return _files(_FOLDER / "change")


def _files(folder: Path) -> dict[str, bytes]:
    files = (file for file in sorted(folder.rglob("*")) if file.is_file() and file.suffix != ".pyc")
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}
