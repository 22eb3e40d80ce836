"""A command's arrival: the flood limit and the reaction. It has its own lane, so it waits for no review."""

import math

from msgspec.structs import replace

from kernelgate_engine.cache import digest
from kernelgate_engine.report.wording import counted
from kernelgate_workers.commands.framework.answers import react, reply
from kernelgate_workers.commands.framework.command import Order
from kernelgate_workers.commands.framework.running import RUN
from kernelgate_workers.github.app import client_for
from kernelgate_workers.jobs import Context, Job

COMMANDS_A_WINDOW = 15
WINDOW_MINUTES = 15
PLAIN_NAMES = ("", "kernelgate")


def receive(context: Context, order: Order) -> None:
    github = client_for(context)
    if order.mention not in (*PLAIN_NAMES, github.app.slug.lower()):
        return
    if not order.key:  # A press of a button has no id but its delivery's.
        order = replace(order, key=f"button-{digest(context.delivery_id)}")
    # GitHub's own limits are for each installation, so this is where one person could use them up.
    bucket = f"commands {context.target.installation_id} {order.user.lower()}"
    limits, window = context.store.limits, WINDOW_MINUTES * 60
    if not (wait := limits.take(bucket, COMMANDS_A_WINDOW, window, once=order.key)):
        react(github, order, "EYES")
        context.enqueue(RUN.request(context.target, order))
    elif not limits.take(f"{bucket} told", 1, window, once=order.key):
        reply(
            context,
            order,
            f"Too many commands: your limit is {COMMANDS_A_WINDOW} in {WINDOW_MINUTES} minutes. "
            f"This one and any more are ignored for {counted(math.ceil(wait / 60), 'minute')}.",
        )


RECEIVE = Job("receive-command", Order, receive, lane="commands")
