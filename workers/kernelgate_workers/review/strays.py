"""Check runs whose creation GitHub never confirmed. Once their commit is gone, only a webhook names them."""

from collections.abc import Iterator

from kernelgate_bot.store import Store
from kernelgate_bot.store.records import JobRequest
from kernelgate_workers.github.app import client_for
from kernelgate_workers.github.events import CheckRunEvent, NamedRun
from kernelgate_workers.jobs import Context, Job
from kernelgate_workers.publish.checks import Check, is_noted
from kernelgate_workers.review.job import REVIEW
from kernelgate_workers.review.outcome import CHECK
from kernelgate_workers.review.wanted import Wanted


def run_created(event: CheckRunEvent, store: Store) -> Iterator[JobRequest]:
    run, target = event.check_run, event.pull_target()
    is_ours = run.name.partition(" / ")[0] == CHECK
    if target and is_ours and run.status != "completed" and not is_noted(store, target, run.name, run.id):
        yield ADOPT_RUN.request(target, run)


def adopt_run(context: Context, run: NamedRun) -> None:
    is_anothers = run.app is not None and run.app.id != context.settings.app_id
    if is_anothers or is_noted(context.store, context.target, run.name, run.id):
        return
    check = Check(client_for(context), context.store, context.target, run.name, run.head_sha)
    if check.adopt(run.id) or not check.cancel("A later run replaces this one", run.id):
        return
    pull = context.store.pulls.get(context.target)
    if pull and pull.head_sha == run.head_sha and run.name == CHECK:
        context.enqueue(REVIEW.request(context.target, Wanted()))  # The cancelled run may be the latest.


ADOPT_RUN = Job("adopt check run", NamedRun, adopt_run)
