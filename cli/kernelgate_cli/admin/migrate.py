import click

from kernelgate_cli import options, output
from kernelgate_cli.service.options import distributed


@click.command("migrate")
@distributed
@options.output_format("text", "json")
def command(distributed: bool, output_format: str) -> None:
    """Bring the database's schema up to date. `serve` and `worker` also do so when they start."""
    from kernelgate_bot.store import open_store
    from kernelgate_config.settings import load_settings

    with open_store(load_settings(distributed)) as store:
        before = store.migrate()
        after = store.revision()
    if output_format == "json":
        output.print_json({"from": before, "to": after})
    else:
        output.echo(f"{store.database.name} is {'already' if before == after else 'now'} at schema {after}.")
