"""Pull requests with the same head. GitHub keeps checks by commit, so one's pass would unblock the others."""

from kernelgate_bot.store import Store
from kernelgate_bot.store.records import Target
from kernelgate_workers.publish.checks import Check
from kernelgate_workers.publish.result import Result

_SATISFYING = ("success", "neutral", "skipped")


def finish_among_twins(store: Store, check: Check, result: Result) -> None:
    """A block is noted before it is shown, and a pass looks again after it is shown, so no race is lost."""
    blocks, key = result.conclusion not in _SATISFYING, _key(check)
    blocked_head = check.head_sha if blocks else None
    if check.target.number and store.pulls.state(check.target, key, str) != blocked_head:
        store.pulls.set_state(check.target, key, blocked_head)
    if blocks:
        check.finish(result)
        return
    blocked = _blocked_twin(store, check)
    while True:
        check.finish(result if blocked is None else _held_by(blocked))
        shown, blocked = blocked, _blocked_twin(store, check)
        if blocked == shown:
            return


def twins_of(store: Store, target: Target, head_sha: str) -> list[Target]:
    pulls = store.pulls.with_head(target.repository, head_sha)
    return [pull.target for pull in pulls if pull.target.number != target.number]


def _blocked_twin(store: Store, check: Check) -> int | None:
    for twin in twins_of(store, check.target, check.head_sha):
        if store.pulls.state(twin, _key(check), str) == check.head_sha:
            return twin.number
    return None


def _key(check: Check) -> str:
    return f"blocked by {check.name}"


def _held_by(number: int) -> Result:
    return Result(
        "action_required",
        f"Pull request {number} has the same commit, and is blocked",
        f"This pull request passes. But GitHub keeps one result for each commit, so a pass would also "
        f"unblock #{number}. Close or mend that one. If this check then stays, press **Re-run**.",
    )
