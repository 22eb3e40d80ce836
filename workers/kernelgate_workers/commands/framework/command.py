"""A command's declaration, and one use of it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from inspect import cleandoc

import msgspec

from kernelgate_config.policy import Policy
from kernelgate_engine.policy import read_policy
from kernelgate_workers.github.client import Client
from kernelgate_workers.github.records import Pull
from kernelgate_workers.jobs import Context
from kernelgate_workers.mirror import open_mirror

PREFIX = "/kernelgate"


class Who(Enum):
    ANYONE = "anyone"
    AUTHOR_OR_WRITER = "the author, writers"
    WRITER = "writers"


class Refusal(Exception):
    """Why a command was not carried out, in Markdown."""


class Order(msgspec.Struct, frozen=True, kw_only=True):
    """A command as someone gave it."""

    key: str
    """The same however often GitHub delivers it, and its job runs."""
    user: str
    words: str
    """All that follows the prefix."""
    given_at: float
    mention: str = ""
    """The account that it was addressed to, if not by the slash."""
    comment: str = ""
    """The node id of the comment or review that holds it. A button has none."""
    head_sha: str = ""
    """The commit whose button was pressed."""


@dataclass(frozen=True)
class Call:
    context: Context
    github: Client
    pull: Pull
    order: Order
    argument: str

    @property
    def user(self) -> str:
        return self.order.user

    @property
    def key(self) -> str:
        return self.order.key

    @property
    def name_given(self) -> str:
        """The argument, without the brackets or quotes that people put around a name."""
        return self.argument.strip("[]<>`'\" ")

    @property
    def is_by_author(self) -> bool:
        return self.pull.user is not None and self.pull.user.login.lower() == self.user.lower()

    @cached_property
    def is_by_writer(self) -> bool:
        return self.github.can_write(self.user)

    @cached_property
    def policy(self) -> Policy:
        """Read from the base branch now, since a right may have been withdrawn after the last review."""
        with open_mirror(self.context.settings, self.github, self.pull.base.repo) as mirror:
            tree = mirror.repository.tree(mirror.fetch(self.pull.base.ref))
            try:
                return read_policy(tree)
            finally:
                mirror.require_blobs()


@dataclass(frozen=True, kw_only=True)
class Command:
    name: str
    summary: str
    details: str
    who: Who
    run: Callable[[Call], str | None]
    """Returns the reply in Markdown, or None where a reaction says enough."""
    arguments: str = ""
    example: str = ""
    when_closed: bool = False

    @property
    def usage(self) -> str:
        return f"{PREFIX} {self.name} {self.arguments}".strip()

    def manual(self) -> str:
        example = f" Example: `{PREFIX} {self.example}`" if self.example else ""
        who = f"Who: {self.who.value}.{example}\n"
        return "\n\n".join([f"### `{self.usage}`", self.summary, cleandoc(self.details), who])

    def permit(self, call: Call) -> None:
        is_own = self.who is Who.AUTHOR_OR_WRITER and call.is_by_author
        if not (self.who is Who.ANYONE or is_own or call.is_by_writer):
            or_author = ", or to be the pull request's author" if self.who is Who.AUTHOR_OR_WRITER else ""
            raise Refusal(f"For `{self.name}` you need write permission on this repository{or_author}.")
        if not (self.when_closed or call.pull.is_open):
            raise Refusal(f"`{self.name}` works on an open pull request, and this one is closed.")
