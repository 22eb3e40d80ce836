"""Reactions and replies to a command. Each shows once, and a later reply replaces an earlier one."""

from kernelgate_engine.report import markdown
from kernelgate_workers.commands.framework.command import PREFIX, Order
from kernelgate_workers.github.app import client_for
from kernelgate_workers.github.client import Client, optional
from kernelgate_workers.jobs import Context
from kernelgate_workers.publish.comments import keep_comment

_LONGEST_ECHO = 200
# REST has no way to react to a review.
_REACT = "mutation($input: AddReactionInput!) { addReaction(input: $input) { clientMutationId } }"


def react(github: Client, order: Order, content: str) -> None:
    if order.comment:
        with optional("to add a reaction"):
            github.graphql(_REACT, {"input": {"subjectId": order.comment, "content": content}})


def reply(context: Context, order: Order, answer: str) -> None:
    echo = f"> {markdown.text(order.user)}: {markdown.code(f'{PREFIX} {order.words[:_LONGEST_ECHO]}')}"
    with optional("to answer a command"):  # As it does where the conversation is locked.
        keep_comment(client_for(context), context.number, f"answer {order.key}", f"{echo}\n\n{answer}")
