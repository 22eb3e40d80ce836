"""uv, held to wheels: installing a wheel runs none of its code."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import uv

from kernelgate_config.errors import Incomplete

TIMEOUT_SECONDS = 1800
MAX_MESSAGE = 600


def create_environment(folder: Path) -> None:
    _uv("make an environment", "venv", "--python", sys.executable, "--no-project", str(folder))


def install_requirements(python: Path, requirements: Sequence[str]) -> None:
    options = ("--python", str(python), "--only-binary", ":all:", "--compile-bytecode")
    _uv(f"install {' '.join(requirements)}", "pip", "install", *options, "--", *requirements)


def unpack_wheel(wheel: Path, folder: Path) -> None:
    """Into a plain folder, uncompiled: in an environment, Python would run the wheel's `.pth` files."""
    options = ("--python", sys.executable, "--target", str(folder), "--no-deps", "--no-index", "--no-cache")
    _uv(f"install {wheel.name}", "pip", "install", *options, "--no-compile-bytecode", "--", str(wheel))


def resolve(requirement: str, lowest: bool = False) -> str:
    """The highest or lowest version that meets the requirement and has a wheel for this Python."""
    options = [
        "--python",
        sys.executable,
        "--only-binary",
        ":all:",
        "--no-deps",
        "--no-header",
        "--no-annotate",
    ]
    options += ["--resolution", "lowest" if lowest else "highest"]
    pin = _uv(f"find {requirement}", "pip", "compile", *options, "-", given=requirement)
    return pin.partition("==")[2].strip()


def _uv(purpose: str, *arguments: str, given: str = "") -> str:
    # Settings in the current folder may belong to the repository under review.
    neutral_folder = Path(sys.base_prefix)
    try:
        done = subprocess.run(
            [uv.find_uv_bin(), "--color", "never", "--no-progress", "--no-python-downloads", *arguments],
            input=given,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            cwd=neutral_folder,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise Incomplete(f"cannot {purpose}: uv did not finish in {TIMEOUT_SECONDS} s") from None
    if done.returncode:
        lines = [line for line in done.stderr.splitlines() if not line.startswith(("Using ", "Resolved "))]
        raise Incomplete(f"cannot {purpose}: {' '.join(' '.join(lines).split())[:MAX_MESSAGE]}")
    return done.stdout
