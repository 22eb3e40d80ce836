from github import GithubException

from kernelgate_bot.store import Store
from kernelgate_bot.store.records import Target
from kernelgate_config.errors import KernelgateError
from kernelgate_engine.expected.update import has_expected_files, is_expected_file, regenerated
from kernelgate_engine.policy import read_policy
from kernelgate_engine.report import markdown
from kernelgate_engine.report.wording import closest, listed
from kernelgate_engine.snapshot import Snapshot
from kernelgate_engine.source.repository import Repository
from kernelgate_engine.source.tree import Tree
from kernelgate_workers.commands.framework import Call, Command, Order, Refusal, Who
from kernelgate_workers.commits.cherry_pick import cherry_pick
from kernelgate_workers.commits.writing import create_commit
from kernelgate_workers.github.records import Pull, Record
from kernelgate_workers.jobs import Retry
from kernelgate_workers.mirror import open_mirror
from kernelgate_workers.queue.failures import can_pass, cause_of

_STATE = "backports"
_LONGEST_TITLE = 256
_MOST_CONFLICTS = 50


class Ref(Record, frozen=True):
    ref: str


class Numbered(Record, frozen=True):
    number: int


def awaiting_merge(store: Store, target: Target) -> dict[str, Order]:
    """By branch."""
    return store.pulls.state(target, _STATE, dict[str, Order]) or {}


def run(call: Call) -> str:
    refs = call.github.each("/git/matching-refs/heads", Ref, per_page=None)  # It takes no page size.
    branches = [each.ref.removeprefix("refs/heads/") for each in refs]
    branch, pull = _branch_named(call, branches), call.pull
    if pull.is_open:
        store, target = call.context.store, call.context.target
        store.pulls.set_state(target, _STATE, {**awaiting_merge(store, target), branch: call.order})
        # A merge just now would have found nothing waiting.
        if (pull := call.github.pull(pull.number)).is_open:
            return f"This is not merged yet. Once it is, it will be backported to {markdown.code(branch)}."
    if not pull.merged or pull.merge_commit_sha is None:
        raise Refusal("This was closed without being merged, so there is nothing to backport.")
    head = f"kernelgate/backport-{pull.number}-to-{branch}"
    owner = pull.base.repo.full_name.partition("/")[0]
    for twin in call.github.each("/pulls", Numbered, head=f"{owner}:{head}", base=branch):
        return f"The backport to {markdown.code(branch)} is #{twin.number}."
    # A branch that is there already may hold someone's work, so it is used as it is.
    note = "" if head in branches else _create_branch(call, pull, pull.merge_commit_sha, branch, head)
    fields = {
        "title": f"[{branch}] {pull.title}"[:_LONGEST_TITLE],
        "body": f"Backport of #{pull.number}, asked for by {markdown.text(call.user)}. {note}".strip(),
        "head": head,
        "base": branch,
    }
    opened = call.github.send("POST", "/pulls", fields, Numbered)
    return f"The backport to {markdown.code(branch)} is #{opened.number}. {note}".strip()


def _branch_named(call: Call, branches: list[str]) -> str:
    """Only a name that GitHub lists goes on to git."""
    name = call.name_given
    if not name:
        raise Refusal("Name the branch: `/kernelgate backport BRANCH`.")
    alike = [name] if name in branches else [each for each in branches if each.lower() == name.lower()]
    if len(alike) != 1:
        likely = alike[0] if alike else closest(name[:_LONGEST_TITLE], branches)
        advice = f" Did you mean {markdown.code(likely)}?" if likely else ""
        raise Refusal(f"There is no branch {markdown.code(name[:_LONGEST_TITLE])}.{advice}")
    if alike[0] == call.pull.base.ref:
        raise Refusal(f"{markdown.code(alike[0])} is this pull request's own base. Name another branch.")
    return alike[0]


def _create_branch(call: Call, pull: Pull, merged: str, branch: str, head: str) -> str:
    """Returns a sentence on the expected files, if there is something to say."""
    with open_mirror(call.context.settings, call.github, pull.base.repo) as mirror:
        tip, repository = mirror.fetch(branch, [merged]), mirror.repository
        start = _before_merge(call, pull, merged, repository)
        onto, after = repository.tree(tip), repository.tree(merged)
        picked = cherry_pick(repository, repository.tree(start), after, onto)
        mirror.require_blobs()
        if conflicts := [path for path in picked.conflicts if not is_expected_file(path)]:
            raise Refusal(
                f"The change conflicts with {markdown.code(branch)} in "
                f"{listed(map(markdown.code, conflicts), _MOST_CONFLICTS)}. On that branch, run this and "
                "resolve the conflicts; `kernelgate update` then mends the expected files.\n\n"
                + markdown.block(_by_hand(repository, start, merged), "sh")
            )
        tree, note = _with_expected_files(call, picked.tree, onto)
        mirror.require_blobs()
        if not tree.changed_since(onto):
            raise Refusal(f"{markdown.code(branch)} already has this change.")
        message = f"Backport #{pull.number}\n\n(cherry picked from commit {merged})"
        try:
            tree_id = repository.git.rev_parse(f"{tip}^{{tree}}")
            commit = create_commit(call.github, onto, tree_id, tree, after, message)
            call.github.send("POST", "/git/refs", {"ref": f"refs/heads/{head}", "sha": commit})
        except GithubException as error:
            if can_pass(error):
                raise
            if "already exists" in str(error.data):
                raise Retry("the backport's branch appeared meanwhile") from error
            raise Refusal(
                f"The App may not create the backport's branch ({markdown.text(cause_of(error))}). It cannot "
                "change workflow files, for one. On the target branch, run:\n\n"
                + markdown.block(_by_hand(repository, start, merged), "sh")
            ) from None
        return note


def _before_merge(call: Call, pull: Pull, merged: str, repository: Repository) -> str:
    """The base as it was. A merge or a squash adds one commit to it, and a rebase adds several."""
    start = repository.commit(f"{merged}^")
    for _ in range(0 if _is_merge(repository, merged) else pull.commits - 1):
        if pull.number not in (each.number for each in call.github.each(f"/commits/{start}/pulls", Numbered)):
            break
        start = repository.commit(f"{start}^")
    return start


def _with_expected_files(call: Call, tree: Tree, onto: Tree) -> tuple[Tree, str]:
    if not has_expected_files(tree):
        return tree, ""
    try:
        files = regenerated(Snapshot(tree, read_policy(onto), call.context.cache))
    except KernelgateError as error:
        return tree, f"Its expected files could not be regenerated: {markdown.prose(str(error))}"
    return tree.with_files(files), "That branch's expected files were regenerated." if files else ""


def _by_hand(repository: Repository, start: str, merged: str) -> str:
    return f"git cherry-pick -x {f'-m 1 {merged}' if _is_merge(repository, merged) else f'{start}..{merged}'}"


def _is_merge(repository: Repository, commit: str) -> bool:
    return repository.find_commit(f"{commit}^2") is not None


command = Command(
    name="backport",
    arguments="BRANCH",
    summary="Opens a pull request with this change for another branch.",
    details="""
        The new pull request is called `[BRANCH] title`. It has one commit: the cherry-pick, with that
        branch's own expected files regenerated, so those never conflict. Asked for before the merge,
        it waits for it.

        If other files conflict, nothing is opened, and the reply names them. A file that has another name on
        the branch counts as a conflict.
    """,
    example="backport rel-1.12.1",
    who=Who.WRITER,
    when_closed=True,
    run=run,
)
