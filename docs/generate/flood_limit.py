from kernelgate_workers.commands.framework.receiving import COMMANDS_A_WINDOW, WINDOW_MINUTES


def render() -> str:
    return (
        f"One person can give {COMMANDS_A_WINDOW} commands in {WINDOW_MINUTES} minutes, in all the "
        "repositories of one installation. The next gets a reply that says when to try again, "
        "and any more are ignored."
    )
