from kernelgate_engine.report import markdown
from kernelgate_workers.commands.framework import Call, Command, Refusal, Who
from kernelgate_workers.smoke.attempts import Wanted
from kernelgate_workers.smoke.job import SMOKE
from kernelgate_workers.smoke.suites import SUITES


def run(call: Call) -> None:
    given = call.name_given.lower()
    named = [name for name in SUITES if given in ("", name)]
    if not named:
        raise Refusal(
            f"{markdown.code(given[:100])} is no suite. Name `graph` or `training`, or neither for both."
        )
    enabled = [name for name in named if SUITES[name].is_enabled(call.policy)]
    if not enabled:
        raise Refusal(f"The policy of the base branch turns the {' and '.join(named)} checks off.")
    target = call.context.target
    call.context.enqueue(*(SMOKE.request(target, Wanted(name, force=True, asked=True)) for name in enabled))


command = Command(
    name="smoke",
    arguments="[graph|training]",
    summary="Runs the smoke checks on a real runtime.",
    details="""
        It runs them again, or for a change that does not call for them. Without a name it runs both suites.
        The results are the check runs `kernelgate / graph` and `kernelgate / training`.
    """,
    example="smoke training",
    who=Who.AUTHOR_OR_WRITER,
    run=run,
)
