"""What every webhook payload may hold. A router subclasses `Event` with the fields that it reads."""

from kernelgate_bot.store.records import Target
from kernelgate_workers.github.records import Record, User


class Installation(Record, frozen=True):
    id: int


class NamedRepository(Record, frozen=True):
    full_name: str


class Event(Record, frozen=True, kw_only=True):
    action: str | None = None
    installation: Installation | None = None
    repository: NamedRepository | None = None
    sender: User | None = None

    def target(self, number: int | None = None) -> Target | None:
        """None if the event did not come through an installation on a repository."""
        if self.installation is None or self.repository is None:
            return None
        return Target(self.installation.id, self.repository.full_name, number)
