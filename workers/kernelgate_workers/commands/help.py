from kernelgate_workers.commands.framework import Call, Command, Who, command_named, overview


def run(call: Call) -> str:
    if call.name_given:
        return command_named(call.name_given)[0].manual()
    return f"Start a line of a comment with a command. Writers are those with write access.\n\n{overview()}"


command = Command(
    name="help",
    arguments="[COMMAND]",
    summary="Lists the commands, or describes one.",
    details="The prefix by itself does the same.",
    example="help run ci",
    who=Who.ANYONE,
    when_closed=True,
    run=run,
)
