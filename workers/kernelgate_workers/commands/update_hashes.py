from collections.abc import Mapping

from github import GithubException

from kernelgate_engine.expected.update import has_expected_files, regenerated
from kernelgate_engine.policy import read_policy
from kernelgate_engine.report import markdown
from kernelgate_engine.report.wording import listed
from kernelgate_engine.snapshot import Snapshot
from kernelgate_engine.source.tree import Tree
from kernelgate_workers.commands.framework import Call, Command, Refusal, Who
from kernelgate_workers.commits.patch import patch_of
from kernelgate_workers.commits.writing import append_commit
from kernelgate_workers.mirror import CommitGone, open_mirror
from kernelgate_workers.queue.failures import can_pass

Files = Mapping[str, bytes | None]

_MOVED = "The branch has moved meanwhile, so nothing was committed. Ask again once the new head is reviewed."
_CANNOT_PUSH = "The App cannot push to this branch."
_LONGEST_PATCH_BYTES = 60_000


def run(call: Call) -> str:
    head = call.pull.head.sha
    trailer = f"Kernelgate-Command: {call.key}"
    with open_mirror(call.context.settings, call.github, call.pull.base.repo) as mirror:
        try:
            tip = mirror.fetch(call.pull.base.ref, [head])
        except CommitGone:
            raise Refusal(_MOVED) from None
        repository = mirror.repository
        if trailer in repository.git.log("-1", "--format=%B", head).splitlines():
            return f"Committed the regenerated expected files as {head}."  # By an attempt that got no answer.
        if call.order.head_sha not in ("", head):
            raise Refusal(_MOVED)
        tree = repository.tree(head)
        try:
            files = regenerated(Snapshot(tree, read_policy(repository.tree(tip)), call.context.cache))
        finally:
            mirror.require_blobs()
        if not files:
            if has_expected_files(tree):
                return "The expected files are already up to date."
            raise Refusal("This branch keeps no expected files. `kernelgate init` writes the first ones.")
        if obstacle := _obstacle(call):
            return _by_hand(obstacle, tree, files)
        message = f"Update the expected kernel files\n\nAsked for by {call.user}.\n\n{trailer}"
        if commit := _commit(call, message, files):
            names = listed(map(markdown.code, files))
            return f"Committed {commit}, which regenerates {names}. Pull it before you push again."
        return _by_hand(_CANNOT_PUSH, tree, files)


def _obstacle(call: Call) -> str | None:
    pull = call.pull
    if pull.is_from_fork:
        return None if pull.maintainer_can_modify else _CANNOT_PUSH
    if pull.head.ref == pull.base.repo.default_branch:
        return "The App never commits to the default branch."
    # Any reader can open a pull request from someone else's branch, and is then its author.
    return None if call.is_by_writer else "A commit to a branch of this repository needs write permission."


def _commit(call: Call, message: str, files: Files) -> str | None:
    """None if GitHub refuses it."""
    pull, head = call.pull, call.pull.head
    if head.repo is None:
        return None
    try:
        return append_commit(call.github, head.repo.full_name, head.ref, head.sha, message, files)
    except GithubException as error:
        if can_pass(error):
            raise
        if "STALE_DATA" in str(error.data) or call.github.pull(pull.number).head.sha != head.sha:
            raise Refusal(_MOVED) from None
        return None


def _by_hand(obstacle: str, tree: Tree, files: Files) -> str:
    advice = (
        f"{obstacle} Run this in your clone, which needs no build, "
        f"and commit the result:\n\n{markdown.block('kernelgate update', 'sh')}"
    )
    patch = patch_of(tree, files)
    if markdown.printable(patch) != patch:
        return (
            f"{advice}\n\nThere is no patch, since a comment would not keep these files' line ends or bytes."
        )
    if len(patch.encode()) > _LONGEST_PATCH_BYTES:
        return f"{advice}\n\nThe patch is too long for a comment."
    return f"{advice}\n\n{markdown.folded('Or give this patch to git apply', markdown.block(patch, 'diff'))}"


command = Command(
    name="update-hashes",
    summary="Commits the regenerated expected files to the branch.",
    details="""
        These are the hash files, the lock and the kernel table, whichever the branch keeps. The check's
        **Update hashes** button does the same. Nothing is committed if the branch moves meanwhile, or if a
        registration that belongs in those files cannot be read.

        It commits to a branch of the repository only for a writer, and never to the default branch. It
        commits to a fork only if that allows edits by maintainers. Otherwise, and where GitHub refuses the
        commit, it posts the patch and the local command.
    """,
    who=Who.AUTHOR_OR_WRITER,
    run=run,
)
