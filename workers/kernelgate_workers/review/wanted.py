"""What is asked of a pull request's review."""

from __future__ import annotations

import msgspec


class Wanted(msgspec.Struct, frozen=True):
    force: bool = False
    """A person asked, so a new check run is shown and the whole conversation is read again."""
    opened: bool = False
    replaced_head: str | None = None
    """The head before the push. Just after one, GitHub's API may still show it."""

    def joined(self, newer: Wanted) -> Wanted:
        return Wanted(
            self.force or newer.force, self.opened or newer.opened, newer.replaced_head or self.replaced_head
        )
