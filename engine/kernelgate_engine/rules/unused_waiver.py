import re
from collections.abc import Iterable, Iterator

from kernelgate_config.policy.rules import Waiver
from kernelgate_config.profiles import PROFILES
from kernelgate_engine.manifest.records import Place
from kernelgate_engine.policy import POLICY_PATHS
from kernelgate_engine.report.records import Finding
from kernelgate_engine.rules.framework import Rule
from kernelgate_engine.rules.framework.waivers import has_expired
from kernelgate_engine.snapshot import Snapshot


def findings(snapshot: Snapshot, unused: Iterable[Waiver]) -> Iterator[Finding]:
    """The review calls this, since only it has every other rule's findings."""
    level = snapshot.policy.rules.get(rule.id, rule.severity)
    if level == "off":
        return
    for waiver in unused:
        subject = " ".join(filter(None, [waiver.provider, waiver.op, waiver.path]))
        state = f"ended on {waiver.expires}" if has_expired(waiver) else "matches no finding"
        yield rule.at(
            _place(snapshot, waiver),
            f"The waiver of `{waiver.rule}` for {subject} {state}. Remove it, or correct it.",
            provider=waiver.provider,
            domain=waiver.domain,
            op=waiver.op,
            key=waiver,
            severity=level,
        )


def _place(snapshot: Snapshot, waiver: Waiver) -> Place:
    path = next((path for path in POLICY_PATHS if path in snapshot.tree), POLICY_PATHS[0])
    lines = snapshot.tree.text(path).split("\n") if path in snapshot.tree else []
    key = re.compile(rf"[^#]*\brule\W+{re.escape(waiver.rule)}")
    numbers = [number for number, line in enumerate(lines, 1) if key.match(line)]
    alike = [each for each in snapshot.policy.waivers if each.rule == waiver.rule]
    return Place(path, numbers[alike.index(waiver)] if len(numbers) == len(alike) else 1)


rule = Rule(
    id="unused-waiver",
    summary="A waiver in the policy matches no finding, or has ended.",
    breaks="""
        A misspelt waiver excuses nothing, and one that outlives its fault would hide the fault's return.
        `lint` reports them all. A pull request is told of those whose last finding it fixes.
        """,
    example="""
        ```yaml
        waivers:
          - {rule: version-gap, provider: CUDA, op: Rezise, reason: Opset 18 is on its way}
        ```
        """,
    fix="Remove the waiver, or correct its keys or its `expires` date.",
    severity="warning",
    dialects=tuple(profile.dialect for profile in PROFILES),
)
