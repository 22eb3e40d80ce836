from collections.abc import Iterator

from kernelgate_engine.expected import table_build
from kernelgate_engine.expected.table import PATH, KernelTable
from kernelgate_engine.expected.table_drift import Drift, drifts
from kernelgate_engine.expected.table_text import parse_blocks, section_line
from kernelgate_engine.manifest.records import Place
from kernelgate_engine.report.records import Finding
from kernelgate_engine.report.wording import op_name, provider_name
from kernelgate_engine.rules.framework import Comparison, Rule, Scope
from kernelgate_engine.rules.framework.expected_files import as_updated, unless_damaged

_NAME = "`OperatorKernels.md`"
_SHOWN = 4


def find(scope: Scope) -> Iterator[Finding]:
    if PATH not in scope.snapshot.tree:
        return
    scope = as_updated(scope)
    if scope.ops == frozenset() and not scope.touches(PATH, *table_build.FLAG_FILES):
        return
    table = KernelTable(scope.snapshot)
    if not table.has_old_form:
        findings = map(_finding, drifts(table, _ops_in_question(scope, table)))
        yield from unless_damaged(rule, PATH, table.damage, findings)


def compare(change: Comparison) -> Iterator[Finding]:
    if PATH not in change.changed_paths or PATH not in change.base.tree:
        return
    before = KernelTable(change.base)
    if before.has_old_form or before.damage:
        return
    kept = KernelTable(change.head).providers if PATH in change.head.tree else set()
    for provider in sorted(filter(change.head.has_provider, before.providers - kept)):
        yield rule.at(
            Place(PATH, section_line(before.saved.text, provider)),
            f"The change removes the whole table of {provider_name(provider)} from {_NAME}, as a build "
            "without that provider does. Restore the file, then run `kernelgate update`.",
            provider=provider,
            at_base=True,
        )


def _ops_in_question(scope: Scope, table: KernelTable) -> frozenset[str] | None:
    """Those whose kernels, schemas or rows the change alters. None for all."""
    if scope.ops is None or scope.other is None:
        return None
    if scope.touches(*table_build.FLAG_FILES) and table.flags != table_build.table_flags(scope.other.tree):
        return None
    if not scope.touches(PATH):
        return scope.ops
    other = KernelTable(scope.other)
    if other.providers != table.providers or other.damage or table.damage:
        return None
    ours, theirs = (
        {(key, block.text(key.op)) for key, block in parse_blocks(each.saved.text).items()}
        for each in (table, other)
    )
    return scope.ops | {key.op for key, _ in ours ^ theirs}


def _finding(drift: Drift) -> Finding:
    key = drift.key
    return rule.at(
        Place(PATH, drift.line),
        f"{_NAME} is out of date for {provider_name(key.provider)} {op_name(key.domain, key.op)}: "
        f"{'; '.join(drift.problems[:_SHOWN])}{'; and more' if drift.problems[_SHOWN:] else ''}.",
        provider=key.provider,
        domain=key.domain,
        op=key.op,
        severity="error" if drift.is_certain else "warning",
        parts=drift.parts,
        mended_by_update=True,
    )


rule = Rule(
    id="kernel-doc-outdated",
    summary="`docs/OperatorKernels.md` differs from the registrations.",
    breaks="""
        Users read the table to learn which operators, opsets and types a provider serves. ONNX Runtime checks
        it only at the end of a Windows build with CUDA and DirectML. Rows that were already wrong at the base
        do not block a change.
        """,
    example="""
        A kernel gains `double`, and its row does not:

        ```text
        |Relu|*in* X:**T**<br> *out* Y:**T**|14+|**T** = tensor(float)|
        ```
        """,
    fix="""
        Run `kernelgate update` and commit the result, or comment `/kernelgate update-hashes` on the pull
        request. No build is needed.
        """,
    find=find,
    compare=compare,
)
