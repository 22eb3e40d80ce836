"""The runtimes under test, each in a folder of its own, installed once however many workers ask."""

import contextlib
import hashlib
import shutil
import sys
import zipfile
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import filelock
import msgspec
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename
from packaging.version import Version

from kernelgate_config.errors import Incomplete, KernelgateError
from kernelgate_config.folders import home_folder
from kernelgate_engine.smoke import installer
from kernelgate_engine.smoke.guest import Interpreter, virtual_environment
from kernelgate_engine.smoke.records import Origin, RuntimeInfo

MAX_UNPACKED_BYTES = 4 << 30
MAX_WHEEL_FILES = 50_000
# Written last, so that a folder without it is a failed installation. Its time is that of the last use.
MARKER = "kernelgate.json"

# A wheel's own list of dependencies is untrusted, so it gets these.
WHEEL_DEPENDENCIES = {
    "onnxruntime": ("numpy", "flatbuffers", "packaging", "protobuf"),
    "mxnet": ("requests", "graphviz<0.9"),
}


class Runtime(msgspec.Struct, frozen=True):
    info: RuntimeInfo
    interpreter: Interpreter
    spec: str
    """What `--runtime` takes to get this one."""

    @property
    def dialect(self) -> str:
        return dialect_of(self.info.package)


class Recipe(msgspec.Struct, frozen=True):
    package: str
    version: str
    extras: tuple[str, ...] = ()
    label: str = ""
    """Names an environment that an operator installs on purpose, and that pruning keeps."""
    finish: Callable[[Path], None] | None = None
    """Called once, with the new environment's Python."""

    @property
    def requirements(self) -> tuple[str, ...]:
        return (f"{self.package}=={self.version}", *_pins(self.package, self.version), *self.extras)


class Installed(msgspec.Struct, frozen=True):
    name: str
    package: str
    version: str
    bytes: int
    last_used: datetime
    label: str = ""


class _Marker(msgspec.Struct):
    package: str
    version: str
    label: str = ""


def runtimes_folder() -> Path:
    return home_folder().resolve() / "runtimes"


def dialect_of(package: str) -> str:
    return "mxnet" if "mxnet" in package else "onnxruntime"


def install(spec: str) -> Runtime:
    """`spec` is a requirement, such as `onnxruntime==1.20.1`, or the path of a wheel."""
    if spec.endswith(".whl"):
        return install_wheel(Path(spec), "wheel")
    try:
        requirement = Requirement(spec)
    except InvalidRequirement:
        requirement = None
    if requirement is None or requirement.url or requirement.marker:
        raise KernelgateError(
            f"{spec!r} is neither a requirement (onnxruntime==1.20.1) nor the path of a wheel"
        )
    package = canonicalize_name(requirement.name)
    if not any(name in package for name in ("onnxruntime", "ort-", "mxnet")):
        raise KernelgateError(f"{package} is not a package of ONNX Runtime or MXNet")
    return install_recipe(Recipe(package, _version_meeting(package, requirement)))


def nearest_release(package: str, version: str | None) -> Runtime:
    """The newest release that is not after `version`, or else the oldest that this Python can install."""
    if version is None:
        return install(package)
    try:
        chosen = _version_meeting(package, Requirement(f"{package}<={version}"))
    except Incomplete:
        chosen = None
    # The training package has a 0.1, whose number says nothing of what it was built from.
    if chosen is None or Version(chosen).major == 0:
        chosen = installer.resolve(f"{package}>{version},>=1", lowest=True)
    return install_recipe(Recipe(package, chosen))


def install_recipe(recipe: Recipe) -> Runtime:
    folder = _recipe_folder(recipe)

    def build() -> None:
        _build_environment(folder, recipe.requirements)
        if recipe.finish:
            recipe.finish(virtual_environment(folder).python)

    _ensure(folder, _Marker(recipe.package, recipe.version, recipe.label), build)
    info = RuntimeInfo(recipe.package, recipe.version, "release")
    return Runtime(info, virtual_environment(folder), recipe.requirements[0])


def find_recipe(recipe: Recipe) -> Runtime | None:
    return install_recipe(recipe) if (_recipe_folder(recipe) / MARKER).exists() else None


def install_wheel(wheel: Path, origin: Origin = "ci") -> Runtime:
    package, version, digest = _inspect_wheel(wheel)
    layer = _folder(f"{package}-{version}-wheel", digest)
    _ensure(layer, _Marker(package, version), lambda: installer.unpack_wheel(wheel.resolve(), layer / "site"))
    requirements = (*WHEEL_DEPENDENCIES[dialect_of(package)], *_pins(package, version))
    shared = _folder("dependencies", *requirements)
    _ensure(shared, _Marker("dependencies", ""), lambda: _build_environment(shared, requirements))
    interpreter = virtual_environment(shared).with_layer(layer / "site")
    return Runtime(
        RuntimeInfo(package, version, origin), interpreter, wheel.name if origin == "ci" else str(wheel)
    )


def installed() -> list[Installed]:
    return [
        Installed(folder.name, marker.package, marker.version, _size(folder), _last_use(folder), marker.label)
        for folder, marker in _markers()
    ]


def remove(name: str) -> None:
    if name not in [folder.name for folder, _ in _markers()]:
        raise KernelgateError(f"no runtime named {name!r} is installed")
    with _locked(runtimes_folder() / name):
        _delete(runtimes_folder() / name)


def prune(unused_for: timedelta) -> list[str]:
    """Removes what was not used for so long, and what a killed process left, and returns the names."""
    kept = {folder for folder, marker in _markers() if marker.label}
    removed = []
    for folder in sorted(set(runtimes_folder().glob("*/")) - kept):
        with contextlib.suppress(filelock.Timeout, FileNotFoundError), _locked(folder, timeout=0):
            if _last_use(folder) < datetime.now(UTC) - unused_for:
                _delete(folder)
                removed.append(folder.name)
    return removed


def _pins(package: str, version: str) -> tuple[str, ...]:
    """What a release needs and does not declare."""
    if dialect_of(package) == "mxnet":
        return ("numpy==1.23.5",)
    if "training" in package:
        return ("numpy==1.26.4", "onnx==1.16.2")
    return ("numpy<2",) if Version(version).release < (1, 19) else ()


def _version_meeting(package: str, requirement: Requirement) -> str:
    releases = [
        m.version for folder, m in _markers() if m.package == package and "-wheel-" not in folder.name
    ]
    at_hand = max(requirement.specifier.filter(releases), key=Version, default=None)
    if at_hand and any(Version(at_hand).public == clause.version for clause in requirement.specifier):
        is_highest = all(clause.operator in ("==", "<=") for clause in requirement.specifier)
        if is_highest:
            return at_hand
    try:
        return installer.resolve(f"{package}{requirement.specifier}")
    except Incomplete:
        if at_hand is None:
            raise
        return at_hand


def _inspect_wheel(wheel: Path) -> tuple[str, str, str]:
    try:
        package, version, _, _ = parse_wheel_filename(wheel.name)
        with wheel.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
            members = zipfile.ZipFile(file).infolist()
    except OSError as error:
        raise KernelgateError(f"cannot read {wheel}: {error.strerror}") from None
    except (InvalidWheelFilename, zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError) as error:
        raise Incomplete(f"{wheel.name} is not a wheel: {error}") from None
    if len(members) > MAX_WHEEL_FILES or sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        limit = f"{MAX_UNPACKED_BYTES >> 30} GiB or {MAX_WHEEL_FILES} files"
        raise Incomplete(f"{wheel.name} unpacks to more than {limit}")
    return package, str(version), digest


def _build_environment(folder: Path, requirements: tuple[str, ...]) -> None:
    installer.create_environment(folder)
    installer.install_requirements(virtual_environment(folder).python, requirements)


def _recipe_folder(recipe: Recipe) -> Path:
    return _folder(recipe.label or f"{recipe.package}-{recipe.version}", *recipe.requirements)


def _folder(name: str, *contents: str) -> Path:
    key = hashlib.sha256("\n".join([sys.base_prefix, sys.version, *contents]).encode()).hexdigest()
    return runtimes_folder() / f"{name}-{key[:20]}"


def _ensure(folder: Path, marker: _Marker, build: Callable[[], None]) -> None:
    try:
        with _locked(folder):
            if not (folder / MARKER).exists():
                _delete(folder)
                try:
                    build()
                except BaseException:
                    _delete(folder)
                    raise
                (folder / f"{MARKER}.new").write_bytes(msgspec.json.encode(marker))
                (folder / f"{MARKER}.new").replace(folder / MARKER)
            (folder / MARKER).touch()
    except OSError as error:
        raise Incomplete(f"cannot install into {folder.parent}: {error.strerror}") from None


def _locked(folder: Path, timeout: float = -1) -> filelock.BaseFileLock:
    folder.parent.mkdir(parents=True, exist_ok=True)
    return filelock.FileLock(f"{folder}.lock", timeout=timeout)


def _delete(folder: Path) -> None:
    (folder / MARKER).unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)


def _markers() -> Iterator[tuple[Path, _Marker]]:
    for file in sorted(runtimes_folder().glob(f"*/{MARKER}")):
        with contextlib.suppress(FileNotFoundError):
            yield file.parent, msgspec.json.decode(file.read_bytes(), type=_Marker)


def _last_use(folder: Path) -> datetime:
    stamped = folder / MARKER if (folder / MARKER).exists() else folder
    return datetime.fromtimestamp(stamped.stat().st_mtime, UTC)


def _size(folder: Path) -> int:
    return sum(file.lstat().st_size for file in folder.rglob("*"))
