"""What a command's own file needs."""

from kernelgate_workers.commands.framework.catalog import all_commands, command_named, overview
from kernelgate_workers.commands.framework.command import Call, Command, Order, Refusal, Who

__all__ = ["Call", "Command", "Order", "Refusal", "Who", "all_commands", "command_named", "overview"]
