"""The bubblewrap command line that hides the machine from untrusted code."""

import functools
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import msgspec

from kernelgate_config.errors import Incomplete
from kernelgate_config.folders import cache_folder, home_folder

SYSTEM_FOLDERS = ("/usr", "/bin", "/lib", "/lib32", "/lib64")
# What the dynamic linker and the runtimes' detection of the processor read.
SYSTEM_FILES = ("/etc/alternatives", "/etc/ld.so.cache", "/sys/devices/system/cpu")
TMPFS_BYTES = 64 << 20
SCRATCH = "/kernelgate-scratch"
"""In memory: the kernel holds it to its size, and nothing that a guest wrote is left for the host."""
# Debian reserves 60000 to 64999 and hands out only the first few.
SPARE_USER_IDS = range(61000, 65000)


class Limits(msgspec.Struct, frozen=True):
    memory: int = 4 << 30
    """Bytes of address space, for each process."""
    seconds: float = 60
    """Wall-clock time, for each call."""
    processes: int = 256
    """Threads count too."""
    output: int = 256 << 20
    """Bytes of one answer, and of all files written."""


class Sandbox(msgspec.Struct, frozen=True):
    isolated: bool = True
    """False only for a person's own runtime and models."""

    def require(self) -> None:
        if self.isolated and (problem := sandbox_problem()):
            raise Incomplete(f"there is no sandbox, so nothing was run: {problem}")

    def command(
        self,
        program: Sequence[str],
        readable: Sequence[Path],
        scratch_bytes: int,
        writable: Path | None = None,
    ) -> list[str]:
        """`writable` has no limit on its size, and is only for trusted code."""
        if not self.isolated:
            return list(program)
        self.require()
        if writable and (user := _spare_user()):
            os.chown(writable, user, user)
        return _bubblewrap(program, _mounts(readable, scratch_bytes, writable))


@functools.cache
def sandbox_problem() -> str | None:
    """Why the sandbox cannot start on this machine, or None if it can."""
    if sys.platform != "linux":
        return "bubblewrap runs only on Linux"
    if not shutil.which("bwrap"):
        return "bubblewrap is not installed (the package `bubblewrap` provides `bwrap`)"
    try:
        command = _bubblewrap(["true"], _mounts((), TMPFS_BYTES, None))
        probe = subprocess.run(command, capture_output=True, timeout=60, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"bubblewrap does not start: {error}"
    if probe.returncode:
        reason = probe.stderr.decode(errors="replace").strip()
        return f"bubblewrap cannot make its namespaces here, as in most containers ({reason})"
    return None


def _spare_user() -> int | None:
    """The kernel does not hold root to a process limit, so root's guests run as a user that owns nothing."""
    return SPARE_USER_IDS[os.getpid() % len(SPARE_USER_IDS)] if os.geteuid() == 0 else None


def _bubblewrap(program: Sequence[str], mounts: Sequence[str]) -> list[str]:
    command = [shutil.which("bwrap") or "bwrap", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    command += ["--unshare-net", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"]
    if user := _spare_user():
        command += ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
        identity = [f"--reuid={user}", f"--regid={user}", "--clear-groups", "--inh-caps=-all"]
        program = ["setpriv", *identity, *program]
    else:
        command += ["--unshare-user"]
    return [*command, *mounts, "--", *program]


def _mounts(readable: Sequence[Path], scratch_bytes: int, writable: Path | None) -> list[str]:
    mounts = ["--proc", "/proc", "--dev", "/dev"]
    for memory_folder, size in {"/tmp": TMPFS_BYTES, "/dev/shm": TMPFS_BYTES, SCRATCH: scratch_bytes}.items():
        mounts += ["--perms", "1777", "--size", str(size), "--tmpfs", memory_folder]
    system = [Path(name) for name in (*SYSTEM_FOLDERS, *SYSTEM_FILES) if Path(name).exists()]
    views = dict.fromkeys([*system, *readable], "--ro-bind")
    # The service's own files may lie inside something that is shown, such as /usr/local.
    private = [
        folder
        for folder in (home_folder(), cache_folder())
        if folder.is_dir() and any(shown in folder.parents for shown in views)
    ]
    views |= dict.fromkeys(private, "--tmpfs")
    if writable:
        views[writable] = "--bind"
    for path, option in sorted(views.items()):
        # Left to itself, bubblewrap makes the folders above a mount readable by their owner alone.
        for parent in reversed(path.parents[:-1]):
            mounts += ["--dir", str(parent)]
        mounts += [option, str(path)] if option == "--tmpfs" else [option, str(path), str(path)]
    for sealed in (*private, "/dev", "/"):
        mounts += ["--remount-ro", str(sealed)]
    return [*mounts, "--chdir", "/"]
