import click

from kernelgate_cli import options, output
from kernelgate_cli.service import listing


@click.group("runtimes", invoke_without_command=True)
@options.output_format("text", "json")
@click.pass_context
def command(context: click.Context, output_format: str) -> None:
    """List, install or remove this machine's runtimes.

    The smoke checks run on them. By itself, it lists them.
    """
    if context.invoked_subcommand is None:
        context.invoke(list_runtimes, output_format=output_format)
    else:
        listing.pass_options_on(context)


@command.command("list")
@options.output_format("text", "json")
def list_runtimes(output_format: str) -> None:
    """List the installed runtimes."""
    from kernelgate_engine.smoke.environments import installed

    records = [
        {
            "name": runtime.name,
            "package": runtime.package,
            "version": runtime.version,
            "megabytes": round(runtime.bytes / 1e6),
            "last_used": listing.timestamp(runtime.last_used.timestamp()),
            "kept_by_prune": bool(runtime.label),
        }
        for runtime in installed()
    ]
    listing.print_records("runtimes", records, output_format)


@command.command("install")
@click.argument("specs", metavar="[SPEC]...", nargs=-1)
def install_runtimes(specs: tuple[str, ...]) -> None:
    """Install ORTModule's environment, which the SkipCheck checks need.

    It takes about 5 GB and a few minutes, and needs g++, Python's headers and the sandbox.
    With SPECs (onnxruntime==1.20.1), install those instead, ahead of their first use.
    """
    from kernelgate_engine.smoke.environments import install, install_recipe
    from kernelgate_engine.smoke.sandbox import Sandbox
    from kernelgate_engine.smoke.training.ortmodule import RECIPE

    for spec in specs:
        with output.progress(f"Installing {output.safe(spec)}"):
            runtime = install(spec)
        output.echo(f"{runtime.info.package} {runtime.info.version} is installed.")
    if not specs:
        Sandbox().require()
        with output.progress("Installing torch and compiling ORTModule's extensions"):
            install_recipe(RECIPE)
        output.echo("ORTModule's environment is installed. The training checks now include SkipCheck.")


@command.command("remove")
@click.argument("name")
def remove_runtime(name: str) -> None:
    """Remove a runtime, by its name in the list."""
    from kernelgate_engine.smoke.environments import remove

    remove(name)
    output.echo(f"{name} is removed.")
