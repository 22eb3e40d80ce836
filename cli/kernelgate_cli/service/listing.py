"""Records as a table or as JSON."""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime

import click

from kernelgate_cli import output
from kernelgate_cli.terminal.layout import aligned

Record = Mapping[str, object]

PAGE = 50

show_all = click.option("--all", "show_all", is_flag=True, help=f"List all, not only the newest {PAGE}.")


def pass_options_on(context: click.Context) -> None:
    """An option before a group's subcommand holds for that too."""
    context.default_map = {str(context.invoked_subcommand): context.params}


def timestamp(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


def print_page(
    name: str, newest: Callable[[int | None], Sequence[Record]], output_format: str, show_all: bool
) -> None:
    records = newest(None if show_all else PAGE + 1)
    print_records(name, records if show_all else records[:PAGE], output_format)
    if len(records) > PAGE and not show_all:
        output.echo(f"These are the newest {PAGE}; --all lists the rest.", err=True)


def print_records(name: str, records: Sequence[Record], output_format: str) -> None:
    if output_format == "json":
        output.print_json({name: records})
    elif not records:
        output.echo(f"No {name}.")
    else:
        columns = [column for column in records[0] if any(_cell(record[column]) for record in records)]
        rows = [[_cell(record[column]) for column in columns] for record in records]
        header, *lines = ("  ".join(cells).rstrip() for cells in aligned([columns, *rows]))
        output.echo("\n".join([click.style(header.upper().replace("_", " "), bold=True), *lines]))


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(value)
    return "" if value is None else " ".join(str(value).split())
