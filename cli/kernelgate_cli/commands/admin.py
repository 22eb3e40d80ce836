import click

from kernelgate_cli import admin
from kernelgate_cli.main import CommandFolder


class _AdminFolder(CommandFolder):
    package = admin


@click.group("admin", cls=_AdminFolder)
def command() -> None:
    """See and mend the service. Run it with the service's settings."""
