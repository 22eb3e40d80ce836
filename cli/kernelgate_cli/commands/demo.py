from pathlib import Path

import click

from kernelgate_cli import options, output

USERS = ("author", "maintainer", "stranger")

_LONGEST_COMMENT = 65_536


def _comments(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[tuple[str, str]]:
    comments = []
    for comment in given:
        user, _colon, text = comment.partition(":")
        if user.strip().lower() not in USERS or not text.strip():
            raise click.BadParameter(
                f"write 'USER: TEXT', where USER is one of {', '.join(USERS)}; "
                "for example 'author: /kernelgate help'"
            )
        if len(text) > _LONGEST_COMMENT:
            raise click.BadParameter(f"GitHub allows {_LONGEST_COMMENT:,} characters in a comment")
        comments.append((user.strip().lower(), text.removeprefix(" ")))
    return comments


@click.command("demo")
@click.option(
    "--repo",
    type=click.Path(path_type=Path, file_okay=False),
    help="A clone to take the pull request from. It is only read. Default: a small sample or, "
    "with --base or --head, the clone around the current folder.",
)
@click.option("--base", metavar="REVISION", help="What the pull request goes into. Default: as for `check`.")
@click.option(
    "--head", metavar="REVISION", help="The change. Default: the work tree, uncommitted changes too."
)
@click.option(
    "--comment",
    "comments",
    metavar="'USER: TEXT'",
    multiple=True,
    callback=_comments,
    help="A comment to write after the review, by `author`, `maintainer` or `stranger`. Repeat it for more.",
)
@options.output_format("text", "json")
def command(
    repo: Path | None, base: str | None, head: str | None, comments: list[tuple[str, str]], output_format: str
) -> None:
    """Watch a pull request get its review.

    The real server and a real worker run against a local stand-in for GitHub, so it needs no account.
    Only `maintainer` has write access. The exit status is 0 once there is a review, whatever its verdict.
    """
    from kernelgate_cli.demo.proposal import SAMPLE, of_clone
    from kernelgate_cli.demo.stage import stage

    is_sample = repo is None and base is None and head is None
    proposal = SAMPLE if is_sample else of_clone(repo or Path(), base, head)
    with stage(proposal) as scene:
        if output_format == "json":
            for _ in scene.play(comments):
                pass
            output.print_json(scene.holdings())
        else:
            from kernelgate_cli.demo.narration import narrate

            narrate(scene, comments, is_sample)
