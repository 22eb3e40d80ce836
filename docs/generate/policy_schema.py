"""The policy's JSON Schema, for editors."""

import json

import msgspec

from docs.generate import ROOT
from kernelgate_config.policy import Policy
from kernelgate_engine.rules.framework import all_rules

FILE = ROOT / "docs/policy.schema.json"


def render() -> str:
    [root], sections = msgspec.json.schema_components([Policy])
    rule_id = {"enum": [rule.id for rule in all_rules()]}
    sections["Policy"]["properties"]["rules"]["propertyNames"] = rule_id
    sections["Waiver"]["properties"]["rule"] |= rule_id
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "kernelgate policy",
        "anyOf": [root, {"type": "null"}],
        "$defs": sections,
    }
    return json.dumps(schema, indent=2, ensure_ascii=False) + "\n"
