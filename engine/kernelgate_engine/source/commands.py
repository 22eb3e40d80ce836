"""Runs git in one clone."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import git

_PIPE_BYTES = 1 << 20
_ENVIRONMENT = {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "LANGUAGE": "C", "LC_ALL": "C"}

Process = subprocess.Popen[bytes]


class GitCommands:
    """Those that every review needs go without GitPython, whose import would be an eighth of its time."""

    def __init__(self, folder: Path, environment: Mapping[str, str]) -> None:
        self._folder = folder
        self._environment = {**_ENVIRONMENT, **environment}
        self._started: dict[tuple[str, ...], Process] = {}
        # Windows would otherwise run a git.exe that the change has put in the current folder.
        os.environ.setdefault("NoDefaultCurrentDirectoryInExePath", "1")

    @cached_property
    def gitpython(self) -> git.Git:
        import git

        command = git.Git(self._folder)
        command.update_environment(**self._environment)
        return command

    def open(self, *arguments: str, errors: int = subprocess.PIPE) -> Process:
        pipe, environment = subprocess.PIPE, os.environ | self._environment
        process = subprocess.Popen(
            ["git", *arguments], cwd=self._folder, env=environment, stdin=pipe, stdout=pipe, stderr=errors
        )
        # Where the system allows it, git runs ahead of its reader, which saves a fifth of the time.
        with suppress(ImportError, AttributeError, OSError):
            import fcntl

            assert process.stdout
            fcntl.fcntl(process.stdout, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        return process

    def start(self, *arguments: str) -> None:
        """Sets git to work on what `output` will be asked for."""
        if arguments not in self._started:
            self._started[arguments] = self.open(*arguments)

    def output(self, *arguments: str, given: str = "", may_fail: bool = False) -> str:
        self.start(*arguments)
        process = self._started[arguments]
        output, error = process.communicate(given.encode())
        del self._started[arguments]
        if process.returncode and not may_fail:
            import git

            raise git.GitCommandError(["git", *arguments], process.returncode, error)
        return os.fsdecode(output)

    def stop(self) -> None:
        while self._started:
            end(self._started.popitem()[1])


def end(process: Process) -> None:
    with suppress(OSError), process:
        process.kill()
