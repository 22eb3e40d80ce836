"""What the App asks of GitHub: the least permissions and events that its features need."""

PERMISSIONS = {
    "actions": "write",  # Re-runs jobs for `run ci`, and reads the wheels that CI built.
    "checks": "write",
    "contents": "write",  # Commits for `update-hashes` and `backport`.
    "issues": "write",  # Comments on a pull request arrive as `issue_comment`, and get a reaction.
    "merge_queues": "read",
    "metadata": "read",
    "pull_requests": "write",
    "statuses": "read",
}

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
