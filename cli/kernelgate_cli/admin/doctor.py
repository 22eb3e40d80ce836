import click

from kernelgate_cli import options, output
from kernelgate_cli.terminal.layout import aligned, paragraph

_COLOURS = {"ok": "green", "warning": "yellow", "fail": "red", "skipped": None}


@click.command("doctor")
@options.output_format("text", "json")
@click.pass_context
def command(context: click.Context, output_format: str) -> None:
    """Find what is wrong, and say how to mend it.

    It checks the settings, database, broker, workers, App, webhook and sandbox.
    The exit status is 1 if a check fails.
    """
    from kernelgate_cli.service.diagnosis import diagnose

    checks = diagnose()
    failed = any(check.status == "fail" for check in checks)
    if output_format == "json":
        output.print_json({"verdict": "fail" if failed else "pass", "checks": checks})
    else:
        for check, (status, name) in zip(checks, aligned([(c.status, c.name) for c in checks]), strict=True):
            margin = " " * len(f"{status}  {name}  ")
            start = f"{click.style(status, fg=_COLOURS[check.status], bold=True)}  {name}  "
            output.echo(start + paragraph(check.detail, margin).lstrip())
            if check.fix:
                output.echo(paragraph(f"To mend: {check.fix}", margin))
    context.exit(int(failed))
