"""What every webhook payload may hold. A router subclasses `Event` with the fields that it reads."""

from kernelgate_bot.store.records import Target
from kernelgate_workers.github.records import AppIdentity, CommitId, Record, User


class Installation(Record, frozen=True):
    id: int


class NamedRepository(Record, frozen=True):
    full_name: str
    id: int = 0
    default_branch: str = ""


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


class NamedRun(Record, frozen=True):
    name: str
    head_sha: CommitId
    external_id: str | None = None
    id: int = 0
    status: str = "completed"
    app: AppIdentity | None = None


class CheckRunEvent(Event, frozen=True, kw_only=True):
    check_run: NamedRun

    def pull_target(self) -> Target | None:
        """The pull request that one of the App's own runs belongs to."""
        number = pull_number_of(self.check_run.external_id)
        return self.target(number) if number else None


def pull_number_of(external_id: str | None) -> int | None:
    """The event for a check on a fork's commit names no pull request, so the run carries the number."""
    number = (external_id or "").partition(":")[0]
    return int(number) if number.isdecimal() else None


class Head(Record, frozen=True):
    sha: CommitId


class NamedPull(Record, frozen=True):
    number: int
    head: Head


class PullEvent(Event, frozen=True, kw_only=True):
    pull_request: NamedPull

    def pull_target(self) -> Target | None:
        return self.target(self.pull_request.number)
