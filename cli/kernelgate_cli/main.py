"""The entry point. It imports only the command that was asked for, since start-up is most of a warm check."""

import gc
import importlib
import os
import pkgutil
import sys
from typing import Any

import click

from kernelgate_cli import commands
from kernelgate_config.errors import KernelgateError

# These end within seconds and keep what they allocate, so collecting garbage would only slow them.
_BRIEF_COMMANDS = ("check", "coverage", "init", "lint", "manifest", "update")


class CommandFolder(click.Group):
    package = commands

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(self.package.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{self.package.__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.Abort, click.exceptions.Exit):
            raise
        except Exception as error:
            if not (explained := _explained(error)):
                raise
            click.echo(f"kernelgate: {explained}", err=True)
            ctx.exit(explained.exit_status)


def _explained(error: Exception) -> KernelgateError | None:
    import shutil

    if isinstance(error, KernelgateError):
        return error
    if not shutil.which("git"):
        return KernelgateError("git is not on the PATH; install it first")
    import git

    if isinstance(error, git.GitCommandError):
        said = error.stderr.strip().removeprefix("stderr: ").strip("'")
        return KernelgateError(f"git failed: {said}")
    return None


@click.group("kernelgate", cls=CommandFolder, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="kernelgate", message="kernelgate %(version)s")
def main() -> None:
    """Review the kernel registrations of ONNX Runtime and MXNet, from source, without compiling."""


def run() -> None:
    if not any(name in _BRIEF_COMMANDS for name in sys.argv[1:2]):
        main(prog_name="kernelgate")
    gc.disable()
    try:
        main(prog_name="kernelgate")
    except SystemExit as ending:
        # Freeing a whole tree's objects one by one would take a twentieth of the run.
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(int(ending.code or 0))
