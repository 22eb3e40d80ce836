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
    name = f"answer {order.key}"
    answer = context.store.pulls.state(context.target, name, str)
    if answer is None:
        answer = _carry_out(context, order)
        context.store.pulls.set_state(context.target, name, answer)
    if answer:
        reply(context, order, answer)
    else:
        react(client_for(context), order, "THUMBS_UP")


def report_failure(context: Context, order: Order, cause: str) -> None:
    reply(
        context, order, f"This could not be finished. The last attempt ended with:\n\n{markdown.block(cause)}"
    )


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
