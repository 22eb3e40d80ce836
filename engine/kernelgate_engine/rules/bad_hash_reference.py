from collections.abc import Iterator

from msgspec.structs import replace

from kernelgate_engine.expected.hashes import CPU
from kernelgate_engine.expected.saved_hashes import SavedHashes, successor
from kernelgate_engine.manifest.records import HashReference, Kernel, Unread
from kernelgate_engine.report.records import Finding
from kernelgate_engine.report.wording import kernel_name
from kernelgate_engine.rules.framework import Rule, Scope


def find(scope: Scope) -> Iterator[Finding | Unread]:
    snapshot = scope.snapshot
    if not snapshot.registrations.hash_references:
        return
    known = SavedHashes(snapshot)
    for reference in snapshot.registrations.hash_references:
        if known.in_any_build(reference.hash):
            continue
        earlier = _earlier_kernel(scope, reference)
        meant = successor(earlier, snapshot) if earlier else _meant(scope, reference, known)
        subject = meant or earlier
        if subject and snapshot.may_hide(subject.provider, subject.op):
            continue
        if not subject and any(snapshot.may_register(each, CPU, each.op) for each in snapshot.unread):
            reason = f"`{reference.hash}` may be the hash of a kernel that could not be read"
            yield Unread(reference.place.path, reference.place.line, reason)
            continue
        finding = _finding(reference, meant)
        # Set after the fingerprint is made, since only one side of a review may know the operator.
        yield (
            replace(finding, provider=subject.provider, domain=subject.domain, op=subject.op)
            if subject
            else finding
        )


def _finding(reference: HashReference, meant: Kernel | None) -> Finding:
    if reference.replaces is not None:
        harm = f"`.ort` models that were saved with `{reference.replaces}` do not load"
    else:
        harm = "a node that is given this hash finds no kernel in a minimal build"
    advice = f" {kernel_name(meant)} has `{meant.hash}`." if meant else ""
    if meant and meant.hash == reference.replaces:
        advice, meant = f" {kernel_name(meant)} has that hash, so remove the entry.", None
    return rule.at(
        reference.place,
        f"`{reference.hash}` is no kernel's hash, so {harm}.{advice}",
        key=(reference.hash, reference.replaces, reference.label),
        replace=(str(reference.hash), str(meant.hash)) if meant else None,
    )


def _earlier_kernel(scope: Scope, reference: HashReference) -> Kernel | None:
    """What the hash, or the one that it replaces, stands for on the other side of the review."""
    if scope.other is None:
        return None
    other = SavedHashes(scope.other)
    if reference.replaces is None:
        return other.kernels.get(reference.hash)
    return other.kernels.get(reference.hash) or other.kernel_for(reference.replaces)


def _meant(scope: Scope, reference: HashReference, known: SavedHashes) -> Kernel | None:
    """By a later entry of the old-to-new table, or by a key such as `Transpose_13`."""
    if kernel := known.kernel_for(reference.hash):
        return kernel
    named = [
        kernel
        for kernel in known.kernels.values()
        if kernel.provider == CPU and f"{kernel.op}_{kernel.since}".lower() == reference.label.lower()
    ]
    return named[0] if len(named) == 1 else None


rule = Rule(
    id="bad-hash-reference",
    summary="A hash that is written in the source is no kernel's.",
    breaks="""
        The old-to-new table and the look-up table beside it hold hashes that were copied by hand. One that
        is mistyped, or whose kernel has changed since, compiles. It fails when a user loads an `.ort` model.
        """,
    example="""
        A kernel's hash changes a second time. The runtime looks a hash up only once, so the older entry now
        leads nowhere:

        ```cpp
        {1111ULL, 2222ULL},  // must become {1111ULL, 3333ULL}
        {2222ULL, 3333ULL},
        ```
        """,
    fix="Write the hash that the finding gives. `kernelgate manifest --op NAME` lists an operator's hashes.",
    find=find,
)
