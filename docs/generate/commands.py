from kernelgate_workers.commands.framework import all_commands, overview


def render() -> str:
    return "\n".join([overview(), "", *(command.manual() for command in all_commands())])
