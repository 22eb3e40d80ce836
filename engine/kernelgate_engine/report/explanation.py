"""What a rule's own file says of it, as Markdown."""

from inspect import cleandoc

from kernelgate_engine.rules.framework import Rule


def explain(rule: Rule, heading: str = "###") -> str:
    return (
        f"{heading} `{rule.id}`\n\n{rule.summary}\n\n"
        f"**What breaks.** {cleandoc(rule.breaks)}\n\n"
        f"**Example.**\n\n{cleandoc(rule.example)}\n\n"
        f"**Fix.** {cleandoc(rule.fix)}\n"
    )
