import click

from kernelgate_cli.service import options


@click.command("worker")
@options.distributed
def command(distributed: bool) -> None:
    """Run reviews, slash commands and smoke checks for the deliveries that `serve` stored.

    SIGTERM lets the jobs in hand end, and gives back those that take too long.
    """
    from kernelgate_cli.service.startup import run_service
    from kernelgate_config.settings import load_settings

    run_service(load_settings(distributed), web=False, workers=True)
