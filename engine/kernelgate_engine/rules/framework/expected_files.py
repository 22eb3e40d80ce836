"""What the rules about expected files share."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from kernelgate_engine.expected.builds import with_own_flags
from kernelgate_engine.expected.saved_text import Damage
from kernelgate_engine.manifest.records import Place
from kernelgate_engine.policy import POLICY_PATHS
from kernelgate_engine.report.records import Finding
from kernelgate_engine.rules.framework.rule import Rule
from kernelgate_engine.rules.framework.scope import Scope


def as_updated(scope: Scope) -> Scope:
    """The scope as `update` would see the tree: under its own flags."""
    own = replace(scope, snapshot=with_own_flags(scope.snapshot))
    return own.widened() if scope.touches(*POLICY_PATHS) else own


def unless_damaged(
    rule: Rule, path: str, damage: Damage | None, findings: Iterable[Finding]
) -> Iterator[Finding]:
    """A damaged file has one finding. It stands for the others, so that old damage hides no new drift."""
    if damage is None:
        yield from findings
        return
    yield rule.at(
        Place(path, damage.line),
        f"`{path}` {damage.problem}. Run `kernelgate update`, which writes it afresh.",
        key=path,
        parts=tuple(f"{each.fingerprint} {part}" for each in findings for part in each.parts or ("",)),
        mended_by_update=True,
    )
