"""The pull request's page in a terminal: each thing that a person does, and what changes in answer."""

import re
import shutil
import sys
from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.text import Text

from kernelgate_cli.demo.page_parts import card, diff_text, indented, rendered, terminal
from kernelgate_cli.demo.proposal import RELEASE_BRANCH
from kernelgate_cli.demo.stage import Scene, Step
from kernelgate_cli.output import safe
from kernelgate_cli.standin.pull import Pull
from kernelgate_cli.standin.site import SLUG, Json
from kernelgate_engine.report.wording import counted

_LONGEST_DIFF = 40
_MOST_FILES = 6
_MARKS = {
    None: ("…", "default"),
    "success": ("✓", "green"),
    "failure": ("✗", "red"),
    "action_required": ("!", "yellow"),
}
_REVIEWS = {
    "CHANGES_REQUESTED": "requests changes",
    "COMMENTED": "reviews",
    "DISMISSED": "withdraws its review",
}
_REACTIONS = {"eyes": "👀", "+1": "👍"}
_TO_TRY = (
    "--comment 'author: /kernelgate update-hashes' --comment 'maintainer: /kernelgate accept It is meant.'",
    f"--comment 'maintainer: /kernelgate backport {RELEASE_BRANCH}'",
    "--comment 'stranger: /kernelgate help'",
    "--repo PATH --base REVISION --head REVISION",
)


def narrate(scene: Scene, comments: Sequence[tuple[str, str]], is_sample: bool) -> None:
    console = terminal()
    console.print("The real server and worker, with a stand-in for GitHub on this machine.", style="dim")
    page = Page(scene)
    for number, step in enumerate(scene.play(comments)):
        if step.user:
            console.print(_deed(step))
        if not number:
            console.print(indented(_change(scene.pull)), no_wrap=True, overflow="ellipsis")
        parts = list(page.news(with_smoke="smoke" in step.text.lower()))
        if parts:
            console.print(f"\n  {step.seconds:.1f} s later:", style="dim")
        elif step.user:
            console.print("\n  Nothing changes.", style="dim")
        for part in parts:
            console.print(indented(part))
    if is_sample and not comments:
        program = "kernelgate" if shutil.which("kernelgate") else sys.argv[0]
        console.print("\nNow answer it, or try a clone of your own:", style="bold")
        for arguments in _TO_TRY:
            console.print(f"  {program} demo {arguments}", markup=False, soft_wrap=True)


class Page:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._pull = scene.pull
        self._shown: dict[object, object] = {"head": scene.pull.head_sha, "labels": []}

    def news(self, with_smoke: bool) -> Iterator[RenderableType]:
        """What is there now that has not been shown."""
        pull = self._pull
        for comment in pull.comments():
            reactions = [_REACTIONS.get(name, name) for name in pull.reactions(comment)]
            if reactions and self._is_new(comment["node_id"], reactions):
                yield Text(f"kernelgate reacts with {' '.join(reactions)}")
        if self._is_new("head", pull.head_sha):
            yield Text(f"kernelgate pushes {pull.head_sha[:10]} to the branch")
        yield from self._reviews()
        yield from self._comments()
        for other in pull.repo.pulls.values():
            if other is not pull and self._is_new(other.url, True):
                yield Text(f"kernelgate opens #{other.number}: {safe(other.title)}")
                yield indented(_files(other))
        if self._is_new("labels", pull.labels()):
            yield Text(f"Labels: {safe(', '.join(pull.labels())) or 'none'}")
        # The main check comes last, where the eye lands.
        for run in reversed(self._scene.own_checks()):
            if self._is_new(run["name"], (run["id"], run["conclusion"])):
                if (
                    run["name"] != SLUG
                    and run["conclusion"]
                    and (with_smoke or run["conclusion"] == "failure")
                ):
                    yield card(run["name"], rendered(run["output"]["summary"]))
                yield _check(run)

    def _reviews(self) -> Iterator[RenderableType]:
        for review in self._pull.reviews():
            if self._is_new(review["id"], review["state"]):
                yield Text(f"kernelgate {_REVIEWS[review['state']]}")
        for thread in self._pull.threads():
            comment = thread["comments"][0]
            if self._is_new(thread["id"], thread["isResolved"]):
                place = f"{comment['path']}:{comment['original_line']}"
                if thread["isResolved"]:
                    yield Text(f"kernelgate resolves its comment on {safe(place)}")
                else:
                    yield card(place, rendered(self._with_old_line(comment)))

    def _comments(self) -> Iterator[RenderableType]:
        for comment in self._pull.bot_comments():
            is_edit = comment["id"] in self._shown
            if self._is_new(comment["id"], comment["body"]):
                body = rendered(comment["body"])
                yield Text("kernelgate updates its summary") if is_edit else card("kernelgate comments", body)

    def _with_old_line(self, comment: Json) -> str:
        """GitHub shows a suggestion as a diff."""
        content = self._pull.repo.read(comment["original_commit_id"], comment["path"]) or b""
        old = content.decode(errors="replace").split("\n")[comment["original_line"] - 1 :][:1]
        return re.sub(
            r"(?m)^(`{3,})suggestion\n",
            lambda fence: f"Suggested change:\n{fence[1]}diff\n-{''.join(old).rstrip()}\n+",
            comment["body"],
        )

    def _is_new(self, key: object, state: object) -> bool:
        is_new, self._shown[key] = self._shown.get(key) != state, state
        return is_new


def _deed(step: Step) -> Text:
    return Text.assemble(
        "\n", (step.user, "bold cyan"), f" {step.deed}{step.text and ': '}", (safe(step.text), "bold")
    )


def _change(pull: Pull) -> Text:
    diff, git = pull.diff, pull.repo.git
    if diff.additions + diff.deletions > _LONGEST_DIFF or len(diff.files) > _MOST_FILES:
        return _files(pull)
    patches = {file.path: git.patch(diff.merge_base, pull.head_sha, file, context=0) for file in diff.files}
    files = (Text(f"{safe(path)}\n") + diff_text(patch) for path, patch in patches.items())
    return Text("\n").join(files)


def _files(pull: Pull) -> Text:
    diff = pull.diff
    paths = [safe(file.path) for file in diff.files] if len(diff.files) <= _MOST_FILES else []
    total = f"{counted(len(diff.files), 'file')}, +{diff.additions:,} -{diff.deletions:,}"
    return Text("\n".join([*paths, total]), style="dim")


def _check(run: Json) -> Text:
    mark, colour = _MARKS.get(run["conclusion"], ("-", "default"))
    buttons = "".join(f"  [{button['label']}]" for button in run["actions"])
    return Text.assemble(
        (f"{mark} Check {run['name']}", f"bold {colour}"),
        f"  {safe(run['output']['title'] or '')}",
        (buttons, "dim"),
    )
