"""What the App asks of GitHub: the least permissions and events that its features need."""

from collections.abc import Mapping

_NEEDED = (
    ("actions", "write", "Re-runs jobs for `run ci`, and reads the wheels that CI built."),
    ("checks", "write", "Publishes the check runs."),
    ("contents", "write", "Fetches commits, and commits for `update-hashes` and `backport`."),
    ("issues", "write", "Receives slash commands, and reacts to them."),
    ("merge_queues", "read", "Checks a merge group."),
    ("metadata", "read", "Asks who may use a command."),
    ("pull_requests", "write", "Posts reviews, comments and labels."),
    ("statuses", "read", "Reads the state of CI, for labels."),
)
_LEVELS = {"read": 1, "write": 2, "admin": 3}

PERMISSIONS = {name: level for name, level, _ in _NEEDED}
PURPOSES = {name: purpose for name, _, purpose in _NEEDED}

EVENTS = (
    "check_run",
    "check_suite",
    "issue_comment",
    "merge_group",
    "pull_request",
    "pull_request_review",
    "pull_request_review_comment",
    "push",
    "status",
    "workflow_run",
)


def missing_permissions(granted: Mapping[str, str]) -> list[str]:
    return [
        f"{name}: {level}"
        for name, level in PERMISSIONS.items()
        if _LEVELS.get(granted.get(name, ""), 0) < _LEVELS[level]
    ]


def app_manifest(name: str, public_url: str, redirect_url: str) -> dict[str, object]:
    return {
        "name": name,
        "description": "Reviews the kernel registrations of a pull request from source, without compiling.",
        "url": public_url,
        "hook_attributes": {"url": f"{public_url}/webhook", "active": True},
        "redirect_url": redirect_url,
        "public": False,
        "default_permissions": PERMISSIONS,
        "default_events": EVENTS,
    }
