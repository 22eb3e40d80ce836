"""What a rule is, what it is given, and how the rules are found and run."""

from kernelgate_engine.rules.framework.catalog import all_rules, rule_named
from kernelgate_engine.rules.framework.rule import Rule
from kernelgate_engine.rules.framework.scope import Comparison, Scope

__all__ = ["Comparison", "Rule", "Scope", "all_rules", "rule_named"]
