"""Every command, found by its file."""

import importlib
import pkgutil
import re
from functools import cache

from kernelgate_engine.report import markdown
from kernelgate_engine.report.wording import closest
from kernelgate_workers import commands
from kernelgate_workers.commands.framework.command import PREFIX, Command, Refusal, Who

_LONGEST_ECHO = 60


@cache
def all_commands() -> tuple[Command, ...]:
    """Those that more people may use come first."""
    names = [each.name for each in pkgutil.iter_modules(commands.__path__) if not each.ispkg]
    found = [importlib.import_module(f"{commands.__name__}.{n}").command for n in names if n != "routing"]
    return tuple(sorted(found, key=lambda command: (list(Who).index(command.who), command.name)))


def find_command(words: str) -> tuple[Command, str] | None:
    """The command that these words start with, and its argument."""
    for command in all_commands():
        name = r"[\s_-]*".join(re.split("[ -]", command.name))
        if found := re.match(rf"{name}(?:[.!]?$|[\s:]+|(?=\[))", words or "help", re.IGNORECASE):
            return command, words[found.end() :].strip()
    return None


def command_named(words: str) -> tuple[Command, str]:
    if found := find_command(words):
        return found
    word = words.split()[0][:_LONGEST_ECHO]
    likely = closest(word.lower(), [command.name for command in all_commands()])
    advice = f"Did you mean `{PREFIX} {likely}`?" if likely else f"`{PREFIX} help` lists them."
    raise Refusal(f"{markdown.code(word)} is an unknown command. {advice}")


def overview() -> str:
    rows = [[f"`{command.usage}`", command.summary, command.who.value] for command in all_commands()]
    return markdown.table(["Command", "What it does", "Who"], rows)
