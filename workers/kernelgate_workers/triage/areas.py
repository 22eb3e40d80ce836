"""Labels and reviewers by area. Each is given once, so what a person takes away stays away."""

from fnmatch import fnmatchcase

import msgspec

from kernelgate_config.policy.pull_requests import Area
from kernelgate_engine.report.wording import is_provider
from kernelgate_workers.github.client import Client, optional
from kernelgate_workers.github.records import Pull
from kernelgate_workers.jobs import Context
from kernelgate_workers.publish.labels import change_labels
from kernelgate_workers.review.judging import Reviewed


class Given(msgspec.Struct, frozen=True):
    labels: frozenset[str] = frozenset()
    requests: frozenset[tuple[str, str]] = frozenset()
    """GitHub's field, and the user or team."""


def apply_areas(context: Context, github: Client, pull: Pull, reviewed: Reviewed) -> None:
    areas = [area for area in reviewed.policy.pull_requests.areas if _holds(area, reviewed)]
    given = context.store.pulls.state(context.target, "areas", Given) or Given()
    labels = frozenset(label for area in areas for label in area.labels)
    if reviewed.report.unread:
        labels |= given.labels
    change_labels(github, pull, add=labels - given.labels, remove=given.labels - labels)
    requests = set() if pull.draft else {each for area in areas for each in _requests(area, pull)}
    for field, name in sorted(requests - given.requests):
        # One at a time: a name without access to the repository fails the whole request.
        with optional(f"to ask {name} for a review"):
            github.send("POST", f"/pulls/{pull.number}/requested_reviewers", {field: [name]})
    if (now := Given(labels, given.requests | requests)) != given:
        context.store.pulls.set_state(context.target, "areas", now)


def _holds(area: Area, reviewed: Reviewed) -> bool:
    kernels = [change.kernel for change in reviewed.report.changes]
    return (
        any(fnmatchcase(path, pattern) for pattern in area.paths for path in reviewed.changed_paths)
        or any(is_provider(name, kernel.provider) for name in area.providers for kernel in kernels)
        or any(kernel.domain in area.domains for kernel in kernels)
    )


def _requests(area: Area, pull: Pull) -> list[tuple[str, str]]:
    author = pull.user.login.lower() if pull.user else ""
    users = [("reviewers", user) for user in area.reviewers if user.lower() != author]
    return [*users, *(("team_reviewers", team) for team in area.teams)]
