from collections.abc import Iterator
from inspect import cleandoc

import click

from kernelgate_cli.main import main
from kernelgate_engine.report.markdown import table


def render() -> str:
    return "\n\n".join(_sections(click.Context(main, info_name="kernelgate")))


def _sections(context: click.Context) -> Iterator[str]:
    command = context.command
    if context.parent:
        usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
        yield f"### `{context.command_path}`\n\n```\n{usage}\n```"
        yield cleandoc(command.help or "").replace("\b\n", "")
        records = filter(None, (parameter.get_help_record(context) for parameter in command.params))
        if rows := [[f"`{option}`", meaning] for option, meaning in records if meaning]:
            yield table(["Option", "Meaning"], rows)
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            child = command.get_command(context, name)
            if child and not child.hidden:
                yield from _sections(click.Context(child, context, info_name=name))
