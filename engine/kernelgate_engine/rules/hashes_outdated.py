import posixpath
from collections.abc import Iterator

from kernelgate_engine.expected import hashes, lock
from kernelgate_engine.manifest.records import Place
from kernelgate_engine.report.records import Finding
from kernelgate_engine.report.wording import kernel_name, op_name, provider_name
from kernelgate_engine.rules.framework import Comparison, Rule, Scope
from kernelgate_engine.rules.framework.expected_files import as_updated, unless_damaged


def find(scope: Scope) -> Iterator[Finding]:
    if hashes.keeps_hashes(scope.snapshot.tree):
        yield from _in_hash_files(as_updated(scope))
    if paths := lock.lock_paths(scope.snapshot.tree):
        yield from _in_lock(as_updated(scope), paths)


def compare(change: Comparison) -> Iterator[Finding]:
    base, head = change.base.tree, change.head.tree
    if hashes.keeps_hashes(base) and not hashes.keeps_hashes(head) and not hashes.are_retired(base, head):
        yield _removed(base.paths(hashes.FOLDER) or [hashes.FOLDER])
    if any(map(lock.is_lock_file, change.changed_paths)) and not lock.lock_paths(head):
        yield _removed(lock.lock_paths(base))


def _removed(paths: list[str]) -> Finding:
    folder = posixpath.dirname(paths[0])
    message = f"The change removes the expected hashes in `{folder}`, so nothing would record the kernels."
    return rule.at(Place(paths[0], 1), f"{message} Restore them.", key=folder, at_base=True)


def _in_hash_files(scope: Scope) -> Iterator[Finding]:
    if scope.touches(hashes.FOLDER):
        scope = scope.widened()
    if scope.ops == frozenset():
        return
    expected = hashes.ExpectedHashes(scope.snapshot)
    by_path: dict[str, list[Finding]] = {path: [] for path in expected.files}
    for difference in expected.differences(scope.ops, scope.other):
        by_path.setdefault(difference.file.saved.path, []).extend(_of_entry(scope, difference))
    for path, findings in by_path.items():
        yield from unless_damaged(rule, path, expected.file(path).damage, findings)


def _of_entry(scope: Scope, difference: hashes.Difference) -> Iterator[Finding]:
    file, stale, kernel = difference.file, difference.stale, difference.kernel
    path, file_name = file.saved.path, posixpath.basename(file.saved.path)
    if kernel:
        entry = hashes.entry_of(kernel)
        found = f"`{stale.entry.hash}` in its place" if stale else "no entry for it"
        yield rule.about(
            kernel,
            f"{kernel_name(kernel)} has the hash `{kernel.hash}`, but `{file_name}` has {found}.",
            place=Place(path, stale.line if stale else file.line_for(entry)),
            replace=(str(stale.entry.hash), str(kernel.hash)) if stale else None,
            snippet="" if stale else file.text_of(entry),
            parts=(str(kernel.hash),),
            mended_by_update=True,
        )
    elif stale and not scope.snapshot.may_hide(stale.entry.provider, stale.entry.op):
        entry = stale.entry
        name = f"{provider_name(entry.provider)} {op_name(entry.domain, entry.op)}"
        yield rule.at(
            Place(path, stale.line),
            f"The entry `{entry.hash}` for {name} has no kernel of its own. Remove it.",
            provider=entry.provider,
            domain=entry.domain,
            op=entry.op,
            key=entry.hash,
            mended_by_update=True,
        )


def _in_lock(scope: Scope, paths: list[str]) -> Iterator[Finding]:
    sides = [side for side in (scope.snapshot, scope.other) if side]
    if scope.ops is None:
        providers = {*scope.snapshot.providers, *map(lock.provider_of, paths)}
    else:
        providers = {
            each.provider for side in sides for op in scope.ops for each in side.operator(op).registered
        }
    edited = set(filter(lock.is_lock_file, scope.changed_paths or ()))
    for path in sorted(edited.union(map(lock.path_for, providers))):
        narrowed = scope.widened() if path in edited else scope
        file, provider = lock.read_lock_file(scope.snapshot.tree, path), lock.provider_of(path)
        differences = file.differences(lock.wanted_lines(narrowed.operators(), provider), narrowed.ops)
        findings = (found for each in differences for found in _of_line(scope, path, each))
        yield from unless_damaged(rule, path, file.damage, findings)


def _of_line(scope: Scope, path: str, difference: lock.Difference) -> Iterator[Finding]:
    stale, kernel, wanted = difference.stale, difference.kernel, difference.wanted
    provider = lock.provider_of(path)
    if kernel and wanted:
        problem = "its line in the lock is out of date" if stale else "the lock has no line for it"
        yield rule.about(
            kernel,
            f"{kernel_name(kernel)} has the hash `{kernel.hash}`, but {problem}.",
            place=Place(path, wanted.number),
            snippet=wanted.text,
            parts=(wanted.text,),
            mended_by_update=True,
        )
    elif stale and not scope.snapshot.may_hide(provider, stale.op):
        yield rule.at(
            Place(path, stale.number),
            f"The lock's line `{stale.text[:200]}` has no kernel of its own. Remove it.",
            provider=provider,
            domain=stale.domain,
            op=stale.op,
            key=stale.text,
            mended_by_update=True,
        )


rule = Rule(
    id="hashes-outdated",
    summary="The expected hashes differ from those of the registered kernels.",
    breaks="""
        The expected hashes are the record by which a reviewer sees what a change does to the kernels: the
        lock in `.kernelgate/`, or ONNX Runtime's own `kernel_def_hashes/*.json`. While ONNX Runtime's are
        out of date, its `KernelDefHashTest` fails too, after a full build. A tree with neither passes.
        """,
    example="""
        A kernel gains `double`, and the lock still has its old line:

        ```diff
        -Relu ai.onnx 14+ T=float 2361425390946734544
        +Relu ai.onnx 14+ T=double|float 8871393474613591920
        ```
        """,
    fix="""
        Run `kernelgate update` and commit the result, or comment `/kernelgate update-hashes` on the pull
        request. That also mends conflict markers.
        """,
    dialects=("onnxruntime", "mxnet"),
    find=find,
    compare=compare,
)
