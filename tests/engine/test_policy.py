import datetime
import json
import re

import jsonschema
import pytest
import yaml

from docs.generate import ROOT, policy_schema
from kernelgate_config.errors import KernelgateError
from kernelgate_config.policy import Policy
from kernelgate_config.policy.rules import Waiver
from kernelgate_config.policy.starter import starter_policy
from kernelgate_engine.policy import read_policy
from tests.support.memory_tree import memory_tree

PATH = ".github/kernelgate.yml"
CLEAN = """\
flags:
  ENABLE_ATEN: true
  CUDA_VERSION: 12040
rules:
  version-gap: off
waivers:
  - rule: support-removed
    op: Upsample
    reason: Déprécié.
    expires: 2030-01-31
"""
MEANT = Policy(
    flags={"ENABLE_ATEN": True, "CUDA_VERSION": 12040},
    rules={"version-gap": "off"},
    waivers=(Waiver("support-removed", "Déprécié.", op="Upsample", expires=datetime.date(2030, 1, 31)),),
)


def read(content, path=PATH):
    return read_policy(memory_tree({path: content}))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.rstrip(),
        CLEAN.replace("12040", "0x2F08"),
        CLEAN.replace(" ", "\xa0"),
        CLEAN.replace("\n", "  \n"),
        re.sub(r"(?m)^  ", "      ", CLEAN),
        f"---\n{CLEAN}smoke:\n  # graph: false\n...\n",
        json.dumps(yaml.load(CLEAN, yaml.BaseLoader)),
    ],
)
def test_a_policy_reads_the_same_however_it_is_saved(content):
    assert read(content) == MEANT


def test_a_character_that_json_escapes_as_two_is_one():
    policy = read(json.dumps({"waivers": [{"rule": "version-gap", "op": "Abs", "reason": "🚧"}]}))
    assert policy.waivers[0].reason == "🚧"


def test_either_ending_is_read_but_not_both():
    assert read(CLEAN, ".github/kernelgate.yaml") == MEANT
    with pytest.raises(KernelgateError, match="keep one"):
        read_policy(memory_tree({PATH: "", ".github/kernelgate.yaml": ""}))


@pytest.mark.parametrize(
    "content", ["", "\ufeff", "\r\n", "# nothing\n", "---\n", "{}", "rules:\nwaivers:\n"]
)
def test_an_empty_policy_is_the_defaults(content):
    assert read(content) == Policy()


@pytest.mark.parametrize(
    ("content", "line", "advice"),
    [
        ("flags: {}\nrule:\n  version-gap: off", 2, "did you mean `rules`?"),
        ("pull_requests:\n  greeting: true", 1, "did you mean `pull-requests`?"),
        ("pull-requests:\ngreeting: true", 2, "did you mean `pull-requests.greeting`? Check its indentation"),
        ("rules:\n  version-gap: warn", 2, "did you mean `warning`?"),
        ("rules:\n  version-gap: false", 2, "did you mean `off`?"),
        ("rules:\n  version-gap: off\n  hash_changed: off", 3, "did you mean `hash-changed`?"),
        ("waivers:\n- op: A\n  rule: suport-removed\n  reason: x", 3, "did you mean `support-removed`?"),
        ("waivers:\n- op: A\n  rule: version-gap", 2, "needs the key `reason`"),
        ("waivers:\n- rule: version-gap\n  reason: x", 2, "needs `op` or `path`"),
        ("waivers:\n- {rule: version-gap, op: A, reason: x, expires: 01/02/2030}", 2, "YYYY-MM-DD"),
        ("smoke:\n  required: graph", 2, "did you mean `[graph]`?"),
        ("smoke:\n  graph:false", 2, "with a space after the colon"),
        ("pull-requests:\n  max-inline-comments: 500", 2, "<= 50"),
        ("rules: {}\nrules: {}", 2, "already set on line 1"),
        ("rules:\n\tversion-gap: off", 2, "use spaces"),
        ("waivers: []  # none yet\n  - rule: version-gap", 2, "remove its `[]`"),
        ("rules: {}\n\n  version-gap: off", 3, "remove its `{}`"),
        ("training:\n  paths: [*.py]", 2, "in quotes"),
        ("rules:\n<<<<<<< HEAD\n  a: off\n=======\n  b: off\n>>>>>>> x\n", 2, "conflict markers"),
        ("flags:\n  -DUSE_X: true", 2, "no macro's name"),
        ("flags:\n  X: " + "9" * 30, 2, "64 bits"),
        ('flags:\n  "\\ud800": true', 2, "no character"),
        ('flags:\n  "\\Uffffffff": true', 2, "no character"),
        ("- rules", 1, "must be keys with values, not a list"),
        (CLEAN.encode("utf-16"), 1, "UTF-8"),
        ("flags: " + "[" * 5000, 1, "nested more than"),
        ("flags: &a [*a]", 1, "contains it"),
        ("a: &a0 [x]\n" + "".join(f"k{n}: &a{n + 1} [{f'*a{n},' * 20}]\n" for n in range(9)), 5, "values"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_is_told_with_its_line_and_likely_meaning(content, line, advice):
    with pytest.raises(KernelgateError) as raised:
        read(content)
    assert str(raised.value).startswith(f"{PATH}:{line}: ") and advice in str(raised.value)
    assert raised.value.exit_status == 2


def test_a_huge_policy_is_refused_unread():
    with pytest.raises(KernelgateError, match="over the limit"):
        read("#" * 300_000)


def test_the_starter_policy_shows_the_defaults():
    uncommented = re.sub(r"(?m)^# ", "", starter_policy().partition("\n")[2])
    assert "max-inline-comments: 15" in uncommented
    assert read(starter_policy()) == read(uncommented) == Policy()


def test_the_json_schema_is_current():
    assert policy_schema.FILE.read_text(encoding="utf-8") == policy_schema.render(), (
        "run `python -m docs.generate`"
    )


def test_the_manuals_example_suits_the_loader_and_the_json_schema():
    page = (ROOT / "docs/policy.md").read_text(encoding="utf-8")
    example = re.search(r"```yaml\n(.*?)```", page, re.S)[1]
    assert read(example).rules == {"version-gap": "warning"}
    schema = json.loads(policy_schema.render())
    jsonschema.validate(json.loads(json.dumps(yaml.safe_load(example), default=str)), schema)
    for wrong in ({"rule": {}}, {"rules": {"version-gaps": "off"}}, {"smoke": {"graph": "no"}}):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(wrong, schema)
