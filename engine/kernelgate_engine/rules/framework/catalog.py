"""Every rule, found in the folder above."""

import importlib
import pkgutil
from functools import cache

from kernelgate_config.errors import KernelgateError
from kernelgate_engine import rules
from kernelgate_engine.report.wording import closest
from kernelgate_engine.rules.framework.rule import Rule


@cache
def all_rules() -> tuple[Rule, ...]:
    names = sorted(module.name for module in pkgutil.iter_modules(rules.__path__) if not module.ispkg)
    return tuple(importlib.import_module(f"{rules.__name__}.{name}").rule for name in names)


def rule_named(rule_id: str) -> Rule:
    by_id = {rule.id: rule for rule in all_rules()}
    if rule_id in by_id:
        return by_id[rule_id]
    likely = closest(rule_id, by_id)
    advice = f"did you mean `{likely}`?" if likely else f"the rules are {', '.join(by_id)}"
    raise KernelgateError(f"there is no rule `{rule_id[:80]}`; {advice}")
