"""Carries a command out. It shares the reviews' lane, so it sees the last push's result and races nothing."""

from kernelgate_config.errors import KernelgateError
from kernelgate_engine.report import markdown
from kernelgate_workers.commands.framework.answers import react, reply
from kernelgate_workers.commands.framework.catalog import command_named
from kernelgate_workers.commands.framework.command import Call, Order, Refusal, Who
from kernelgate_workers.github.app import client_for
from kernelgate_workers.jobs import Context, Job


def run(context: Context, order: Order) -> None:
    # The answer is kept, so that failing to post it does not repeat the deed.
    answer = _kept_answer(context, order)
    if answer is None:
        answer = _carry_out(context, order)
        context.store.pulls.set_state(context.target, _state_name(order), answer)
    _tell(context, order, answer)


def report_failure(context: Context, order: Order, cause: str) -> None:
    """If only the answer could not be posted, the deed was done."""
    answer = _kept_answer(context, order)
    if answer is None:
        answer = f"This could not be finished. The last attempt ended with:\n\n{markdown.block(cause)}"
    _tell(context, order, answer)


def _state_name(order: Order) -> str:
    return f"answer {order.key}"


def _kept_answer(context: Context, order: Order) -> str | None:
    return context.store.pulls.state(context.target, _state_name(order), str)


def _tell(context: Context, order: Order, answer: str) -> None:
    if answer:
        reply(context, order, answer)
    else:
        react(client_for(context), order, "THUMBS_UP")


def _carry_out(context: Context, order: Order) -> str:
    github = client_for(context)
    try:
        command, argument = command_named(order.words)
        call = Call(context, github, github.pull(context.number), order, argument)
        command.permit(call)
        answer = command.run(call)
    except Refusal as refusal:
        return str(refusal)
    except KernelgateError as error:
        first, _, rest = str(error).partition("\n")
        return f"This cannot be done: {markdown.prose(first)}" + (rest and f"\n\n{markdown.block(rest)}")
    if command.who is not Who.ANYONE:
        context.store.audit.record(
            context.target, actor=order.user, action=command.name, detail=argument, once=order.key
        )
    return answer or ""


RUN = Job("command", Order, run, key=lambda order: order.key, on_dead=report_failure)
