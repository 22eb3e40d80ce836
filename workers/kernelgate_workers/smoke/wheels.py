"""Finds, among a commit's artifacts, the wheel that a suite can run on this machine."""

import shutil
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path

from packaging.tags import sys_tags
from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from kernelgate_config.errors import Incomplete
from kernelgate_engine.smoke.environments import dialect_of
from kernelgate_workers.github.client import Client
from kernelgate_workers.smoke.artifacts import MAX_ARTIFACT_BYTES, Artifact, download

MAX_DOWNLOADS = 8


def fetch_wheel(github: Client, artifacts: Sequence[Artifact], package: str, folder: Path) -> Path | None:
    """`package` is the one whose releases the suite would run on."""
    folder.mkdir()
    archive = folder / "artifact.zip"
    for artifact in artifacts[:MAX_DOWNLOADS]:
        download(github, artifact, archive)
        try:
            if wheel := extract_wheel(archive, package):
                return wheel
        # zipfile raises RuntimeError for a member that is encrypted, or compressed in an unknown way.
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise Incomplete(f"the artifact `{artifact.name}` cannot be unpacked: {error}") from None
        finally:
            archive.unlink()
    return None


def extract_wheel(archive: Path, package: str) -> Path | None:
    """Writes the wheel beside the archive, whatever folders its name in there has."""
    with zipfile.ZipFile(archive) as members:
        named = {
            member.filename.replace("\\", "/").rpartition("/")[2]: member for member in members.infolist()
        }
        fitting = sorted(name for name in named if _fits(name, package))
        if not fitting:
            return None
        # The shortest name is the plain build, where there are also ones for GPUs.
        name = min(fitting, key=lambda name: len(name.partition("-")[0]))
        if named[name].file_size > MAX_ARTIFACT_BYTES:
            raise Incomplete(f"`{name}` is over the limit of {MAX_ARTIFACT_BYTES >> 30} GiB")
        with members.open(named[name]) as packed, (archive.parent / name).open("wb") as file:
            shutil.copyfileobj(packed, file)
    return archive.parent / name


def _fits(file_name: str, package: str) -> bool:
    try:
        name, _, _, tags = parse_wheel_filename(file_name)
    except InvalidWheelFilename:
        return False
    is_runtime = dialect_of(package) in name and ("training" in name or "training" not in package)
    return is_runtime and not tags.isdisjoint(sys_tags())
