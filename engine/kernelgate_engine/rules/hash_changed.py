from collections.abc import Iterator

from kernelgate_engine.expected import hashes
from kernelgate_engine.expected.pinning import pinning_calls
from kernelgate_engine.expected.saved_hashes import TABLE, SavedHashes, serves_types, successor, table_path
from kernelgate_engine.manifest.records import HashReference, Kernel, Place
from kernelgate_engine.report.records import Finding
from kernelgate_engine.report.wording import kernel_name
from kernelgate_engine.rules.framework import Comparison, Rule


def compare(change: Comparison) -> Iterator[Finding]:
    base, head = change.base, change.head
    is_quiet = not change.changes and base.registrations.hash_references == head.registrations.hash_references
    if is_quiet or not hashes.keeps_hashes(base.tree) or hashes.are_retired(base.tree, head.tree):
        return
    before, after = SavedHashes(base), SavedHashes(head)
    for old in _lost(change, before, after):
        if not change.may_hide(old.provider, old.op):
            yield _about_kernel(change, old, after)
    for saved, entry in before.replacements.items():
        target = before.kernel_for(saved)
        if target and saved not in after.replacements and saved not in after.kernels:
            yield rule.about(
                target,
                f"The change removes the entry that maps `{saved}` to {kernel_name(target)}, so `.ort` "
                "models that were saved with that hash no longer load. Restore it.",
                place=entry.place,
                at_base=True,
            )


def _lost(change: Comparison, before: SavedHashes, after: SavedHashes) -> list[Kernel]:
    """The base's kernels, of the providers that have expected hashes, whose hash no longer leads to them."""
    gone = [old for old in before.kernels.values() if not _is_kept(change, old, before, after)]
    gone_from_other_builds = [
        old for old in before.inactive.values() if not after.in_any_build(after.replaced(old.hash))
    ]
    if not gone and not gone_from_other_builds:
        return []
    expected = hashes.ExpectedHashes(change.base)
    return [
        *(old for old in gone if old.provider in expected.providers),
        *(old for old in gone_from_other_builds if hashes.entry_of(old) in expected.entries),
    ]


def _is_kept(change: Comparison, old: Kernel, before: SavedHashes, after: SavedHashes) -> bool:
    if old.hash not in after.replacements:
        return old.hash in after.kernels
    if old.hash in before.replacements:
        return True
    target = after.in_any_build(after.replaced(old.hash))
    # An entry that leads to no kernel at all is a `bad-hash-reference`.
    if target is None or target == successor(old, change.head):
        return True
    is_namesake = (target.provider, target.op) == (old.provider, old.op)
    return is_namesake and serves_types(target, old) and successor(old, change.head) is None


def _about_kernel(change: Comparison, old: Kernel, after: SavedHashes) -> Finding:
    new = successor(old, change.head)
    if (entry := after.replacements.get(old.hash)) and (target := after.in_any_build(entry.hash)):
        return _misdirected(old, new, entry, target)
    if new is None:
        return rule.about(
            old,
            f"{kernel_name(old)} is gone, so `.ort` models that were saved with its hash `{old.hash}` no "
            f"longer load. Keep the kernel, or map its hash in `{TABLE}` to one that does its work.",
            at_base=True,
        )
    path = table_path(change.head)
    table = f" in `{path}`" if path else ", which this tree does not have yet"
    comment = ", ".join(filter(None, (old.domain, old.op, str(old.since), old.type_token)))
    # A kernel that takes over from several typed ones could keep the hash of only one.
    calls = pinning_calls(old, new) if old.type_token in ("", new.type_token) else []
    return rule.about(
        old,
        f"The hash of {kernel_name(old)} changes, so `.ort` models that were saved with the old one no "
        f"longer load. Add the `{{old, new}}` entry to `{TABLE}`{table}.{_how_to_pin(new) if calls else ''}",
        place=Place(new.path, new.line),
        snippet="\n".join([f"{{{old.hash}ULL, {new.hash}ULL}},  // {comment}", *calls]),
    )


def _how_to_pin(new: Kernel) -> str:
    where = "in place of the builder's own" if new.hash_constraints else "on the kernel's builder"
    in_macro = " (in a shared macro, with its type parameter)" if new.type_token else ""
    return f" Or keep the old hash: put the `FixedTypeConstraintForHash` calls {where}{in_macro}."


def _misdirected(old: Kernel, new: Kernel | None, entry: HashReference, target: Kernel) -> Finding:
    token = f" for `{target.type_token}`" if target.type_token else ""
    return rule.about(
        old,
        f"This entry maps the hash of {kernel_name(old)} to {kernel_name(target)}{token}, so saved `.ort` "
        "models would run the wrong kernel." + (f" It should map to `{new.hash}`." if new else ""),
        place=entry.place,
        replace=(str(entry.hash), str(new.hash)) if new else None,
    )


rule = Rule(
    id="hash-changed",
    summary="A hash that saved models rely on is gone, and nothing maps it to a new one.",
    breaks="""
        In ONNX Runtime from 2021-04 to 2022-09, and in its forks, a saved `.ort` model names each kernel by
        its hash. When that hash is gone, the model no longer loads on users' devices. The rule holds for
        the providers that have hashes in `kernel_def_hashes/`, and updating those files does not silence it.
        """,
    example="""
        The hash covers a constraint's name and its types, so this changes it:

        ```diff
        -KernelDefBuilder().TypeConstraint("T", BuildKernelDefConstraints<float>()),
        +KernelDefBuilder().TypeConstraint("T", BuildKernelDefConstraints<float, double>()),
        ```
        """,
    fix=f"""
        The finding gives both ways, ready to paste. Keep the old hash with `FixedTypeConstraintForHash`,
        which is usual when a kernel gains types. Or map the old hash to the new one in `{TABLE}`.
        """,
    compare=compare,
)
