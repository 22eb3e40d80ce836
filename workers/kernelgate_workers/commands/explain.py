from kernelgate_engine.report import markdown
from kernelgate_engine.report.explanation import explain
from kernelgate_engine.report.wording import closest
from kernelgate_engine.rules.framework import all_rules
from kernelgate_workers.commands.framework import Call, Command, Refusal, Who


def run(call: Call) -> str:
    rules = {rule.id: rule for rule in all_rules()}
    wanted = "-".join(call.name_given.lower().replace("_", " ").split())[:100]
    if wanted in rules:
        return explain(rules[wanted])
    problem = f"{markdown.code(wanted)} is an unknown rule." if wanted else "Name a rule."
    if likely := closest(wanted, rules):
        raise Refusal(f"{problem} Did you mean `{likely}`?")
    raise Refusal(f"{problem} The rules are {', '.join(map(markdown.code, rules))}.")


command = Command(
    name="explain",
    arguments="RULE",
    summary="Says what a rule means, and how to fix its findings.",
    details="The text is that of `kernelgate explain RULE`.",
    example="explain hash-changed",
    who=Who.ANYONE,
    when_closed=True,
    run=run,
)
