"""The options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from kernelgate_cli import output
from kernelgate_config.errors import KernelgateError

Command = Callable[..., Any]

REPORT_FORMATS = ("text", "json", "markdown", "sarif", "github")

repo = click.option(
    "--repo",
    type=click.Path(path_type=Path, file_okay=False),
    default=".",
    help="A clone; bare, shallow and blobless ones work too. Default: the one around the current folder.",
)

revision = click.option(
    "--rev", metavar="REVISION", help="The revision to read. Default: the work tree, uncommitted changes too."
)

head = click.option(
    "--head", metavar="REVISION", help="The change. Default: the work tree, uncommitted changes too."
)


def output_format(*choices: str) -> Callable[[Command], Command]:
    return click.option(
        "--format",
        "output_format",
        type=click.Choice(choices),
        default=choices[0],
        help=f"How to write the result. Default: {choices[0]}.",
    )


def provider_among(known: set[str], name: str) -> str:
    """The provider that `--provider` names."""
    from kernelgate_engine.report.wording import is_provider, provider_name

    for provider in sorted(known):
        if is_provider(name, provider):
            return provider
    choices = ", ".join(sorted(map(provider_name, known)))
    raise KernelgateError(output.safe(f"this tree has no provider {name!r}; it has {choices}"))
