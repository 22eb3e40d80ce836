from collections.abc import Iterable, Sequence

from github import GithubException

from kernelgate_config.policy import Policy
from kernelgate_config.policy.commands import JenkinsJob
from kernelgate_engine.report import markdown
from kernelgate_engine.report.wording import listed
from kernelgate_workers.ci.actions import PULL_REQUEST_EVENTS, CiJob, Workflow, rerun_plan, workflows_of
from kernelgate_workers.ci.jenkins import NotStarted, start_build
from kernelgate_workers.ci.names import plain, split_names
from kernelgate_workers.commands.framework import Call, Command, Refusal, Who
from kernelgate_workers.github.client import Client
from kernelgate_workers.queue.failures import can_pass, cause_of

_ALL = "all"
_MOST_NAMES = 60
_LONGEST_NAME = 200
_LONGEST_LIST = 2000


def known_jobs(github: Client, policy: Policy, head_sha: str) -> list[str]:
    return _job_names(workflows_of(github, head_sha, PULL_REQUEST_EVENTS), policy.commands.jenkins_jobs)


def run(call: Call) -> str:
    # Anyone can open a pull request from the repository's own branch, whose pushes may publish releases.
    events = (*PULL_REQUEST_EVENTS, "push") if call.is_by_writer else PULL_REQUEST_EVENTS
    workflows = workflows_of(call.github, call.pull.head.sha, events)
    jenkins = call.policy.commands.jenkins_jobs
    names = _names_asked_for(call.argument, workflows, jenkins)

    def is_wanted(*aliases: str) -> bool:
        return not names.isdisjoint(map(plain, (_ALL, *aliases)))

    lines = []
    for workflow in workflows:
        jobs = [job for job in workflow.jobs if is_wanted(*workflow.names_of(job))]
        if jobs or is_wanted(workflow.name):
            lines.append(_rerun(call, workflow, jobs))
    lines += [_build(call, job) for job in jenkins if is_wanted(job.name)]
    return "\n".join(f"- {line}" for line in lines) if len(lines) > 1 else lines[0]


def _names_asked_for(typed: str, workflows: Sequence[Workflow], jenkins: Sequence[JenkinsJob]) -> set[str]:
    if len(typed) > _LONGEST_LIST:
        raise Refusal(f"The list of jobs is over {_LONGEST_LIST:,} characters. Name a workflow, or `all`.")
    known = _job_names(workflows, jenkins)
    aliases = [name for workflow in workflows for job in workflow.jobs for name in workflow.names_of(job)]
    names, unknown = split_names(typed, [_ALL, *known, *aliases])
    if names and known and not unknown:
        return set(names)
    problem = (
        f"Unknown job: {_codes(unknown)}. Nothing was started." if unknown else "Name the jobs, or `all`."
    )
    if known:
        raise Refusal(f"{problem} The known jobs are {_codes(known)}.")
    absence = "No CI job is known: no workflow ran for this commit, and the policy names no Jenkins job."
    raise Refusal(f"{problem} {absence}" if unknown else absence)


def _job_names(workflows: Sequence[Workflow], jenkins: Sequence[JenkinsJob]) -> list[str]:
    of_actions = [name for each in workflows for name in [job.name for job in each.jobs] or [each.name]]
    return list(dict.fromkeys([*of_actions, *(job.name for job in jenkins)]))


def _rerun(call: Call, workflow: Workflow, wanted: Sequence[CiJob]) -> str:
    store, target, run = call.context.store, call.context.target, workflow.run
    # Noted before the request, so that a retry can tell whether one that got no answer took effect.
    state = f"rerun {call.key} {run.id}"
    attempt, started = store.pulls.state(target, state, tuple[int, str]) or (run.run_attempt, "")
    if run.run_attempt > attempt:
        return started
    subject = _codes(job.name for job in wanted) or markdown.code(workflow.name)
    if run.status != "completed":
        return f"Did not start {subject}: {markdown.code(workflow.name)} is still running."
    if run.conclusion == "action_required":
        return f"Did not start {subject}: the workflow waits for a maintainer's approval."
    path, jobs = rerun_plan(workflow, wanted)
    started = f"Started {subject}."
    if extra := [job.name for job in jobs if job not in wanted]:
        started += f" GitHub runs {_codes(extra)} again with them."
    store.pulls.set_state(target, state, (attempt, started))
    try:
        call.github.send("POST", path, {})
    except GithubException as error:
        if can_pass(error):
            raise
        return f"Did not start {subject}: {markdown.text(cause_of(error))}."
    return started


def _build(call: Call, job: JenkinsJob) -> str:
    store, target, name = call.context.store, call.context.target, markdown.code(job.name)
    # Jenkins cannot be asked whether a request arrived, so none is sent twice.
    state = f"build {call.key} {job.name} {job.path}"
    if outcome := store.pulls.state(target, state, str):
        return outcome
    store.pulls.set_state(target, state, f"Asked Jenkins for {name}, but was interrupted before its answer.")
    try:
        start_build(call.context.settings, job, call.pull.number, call.pull.head.sha)
        outcome = f"Started {name} on Jenkins."
    except NotStarted as reason:
        outcome = f"Did not start {name}: {reason}."
    store.pulls.set_state(target, state, outcome)
    return outcome


def _codes(names: Iterable[str]) -> str:
    return listed((markdown.code(name[:_LONGEST_NAME]) for name in names), _MOST_NAMES)


command = Command(
    name="run ci",
    arguments="[JOB, JOB]",
    summary="Runs CI jobs again; `[all]` runs every one.",
    details="""
        A name is that of a GitHub Actions job, matrix or workflow that ran for the head commit, or of a
        Jenkins job in the policy. The reply says which started. If a name is unknown, nothing starts, and the
        reply lists the known ones.

        GitHub runs again either one job of a workflow, its failed jobs or all of them, so asking for several
        may start more; the reply names those too. A workflow that is still running, or that waits for
        approval, is left alone. Only a writer can run a workflow that a `push` started.
    """,
    example="run ci [unix-cpu, windows-gpu]",
    who=Who.AUTHOR_OR_WRITER,
    run=run,
)
