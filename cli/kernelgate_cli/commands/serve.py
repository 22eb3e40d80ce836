import click

from kernelgate_cli.service import options


@click.command("serve")
@click.option("--no-worker", is_flag=True, help="Only take webhooks; `kernelgate worker` does the work.")
@options.distributed
def command(no_worker: bool, distributed: bool) -> None:
    """Run the GitHub App: the webhook, the dashboard and a worker.

    It needs no other server. With no credentials, it prints a link that creates the App.
    Settings come from the environment: PORT, KERNELGATE_HOME and the others of docs/settings.md.
    """
    from kernelgate_cli.service.startup import run_service
    from kernelgate_config.settings import load_settings

    run_service(load_settings(distributed), web=True, workers=not no_worker)
