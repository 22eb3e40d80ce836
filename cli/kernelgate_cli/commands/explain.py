import sys

import click

from kernelgate_cli import options, output


def _complete(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from kernelgate_engine.rules.framework import all_rules

    return [rule.id for rule in all_rules() if rule.id.startswith(typed)]


@click.command("explain")
@click.argument("rule_id", metavar="[RULE]", required=False, shell_complete=_complete)
@options.output_format("text", "json")
def command(rule_id: str | None, output_format: str) -> None:
    """Say what a rule means and how to fix it.

    With no RULE, list the rules.
    """
    from inspect import cleandoc

    from kernelgate_cli.terminal.layout import aligned
    from kernelgate_engine.report.explanation import explain
    from kernelgate_engine.rules.framework import all_rules, rule_named

    rules = all_rules() if rule_id is None else (rule_named(rule_id),)
    if output_format == "json":
        fields = ("id", "severity", "summary", "breaks", "example", "fix")
        output.print_json({"rules": [{f: cleandoc(getattr(rule, f)) for f in fields} for rule in rules]})
    elif rule_id is None:
        for name, severity, summary in aligned([(rule.id, rule.severity, rule.summary) for rule in rules]):
            output.echo(f"{click.style(name, bold=True)}  {severity}  {summary.rstrip()}")
    elif sys.stdout.isatty():
        from rich.console import Console
        from rich.markdown import Markdown

        Console().print(Markdown(explain(rules[0])))
    else:
        output.echo(explain(rules[0]).rstrip())
