"""One comment on a new pull request, with the commands and the CI jobs."""

from kernelgate_bot.store import Store
from kernelgate_bot.store.records import Target
from kernelgate_config.policy import Policy
from kernelgate_engine.report import markdown
from kernelgate_engine.report.wording import listed
from kernelgate_workers.github.app import client_for
from kernelgate_workers.github.client import optional
from kernelgate_workers.github.records import Pull
from kernelgate_workers.jobs import Context, Job
from kernelgate_workers.publish.comments import keep_comment
from kernelgate_workers.review.memory import policy_of

_MOST_JOBS = 60


def start_greeting(context: Context, pull: Pull) -> None:
    if pull.user is None or pull.user.type != "Bot":
        context.store.pulls.set_state(context.target, "greeted", pull.head.sha)
        context.enqueue(GREET.request(context.target, pull.head.sha))


def greeted_head(store: Store, target: Target) -> str | None:
    return store.pulls.state(target, "greeted", str)


def greet(context: Context, head: str) -> None:
    # Not at the top: commands queue reviews, and a review queues this job.
    from kernelgate_workers.commands.framework import overview
    from kernelgate_workers.commands.run_ci import known_jobs

    github = client_for(context)
    with optional("to greet"):
        parts = ["Thanks for the pull request. These commands work in a comment here:", overview()]
        if jobs := known_jobs(github, policy_of(context.store, context.target) or Policy(), head):
            parts.append(f"CI jobs for `run ci`: {listed(map(markdown.code, jobs), _MOST_JOBS)}.")
        keep_comment(github, context.number, "greeting", "\n\n".join(parts))


GREET = Job("greeting", str, greet, lane="greeting", key=str, settle_seconds=1.0)
