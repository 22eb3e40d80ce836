import posixpath
from collections.abc import Iterator

from kernelgate_engine.manifest.records import Place
from kernelgate_engine.models.losses import (
    Loss,
    Losses,
    is_left_to_cpu,
    narrowed_kernels,
    ops_with_lost_hashes,
)
from kernelgate_engine.models.records import Model
from kernelgate_engine.report.records import Finding
from kernelgate_engine.report.wording import listed, op_name, provider_name, quoted
from kernelgate_engine.rules.framework import Comparison, Rule
from kernelgate_engine.rules.framework.model_files import models_among, unread_notes
from kernelgate_engine.rules.framework.summaries import summarised
from kernelgate_engine.source.tree import Unreadable

_ENDINGS = (".onnx", ".ort")
_MOST_MODELS_SINGLY = 5
_OUTCOMES = {
    "none": "The model no longer loads.",
    "cast": "The runtime now runs it as `float`, between casts.",
    "function": "The runtime now has to expand it into the operators by which ONNX defines it.",
}


def compare(change: Comparison) -> Iterator[Finding]:
    base, head = change.base.tree, change.head.tree
    narrowed, rehashed = narrowed_kernels(change), ops_with_lost_hashes(change)
    exposed = {kernel.op for kernel in narrowed if not is_left_to_cpu(change, kernel)}
    edited = [path for path in models_among(change.changed_paths, head, _ENDINGS) if path in base]
    if not (exposed or rehashed or edited):
        return
    from kernelgate_engine.models.operator_names import models_naming
    from kernelgate_engine.models.reader import ModelReader

    endings = _ENDINGS if exposed else (".ort",) if rehashed else ()
    unchanged = [
        path for path in models_among(head.entries, head, endings) if path not in change.changed_paths
    ]
    lost_ops = rehashed | {kernel.op for kernel in narrowed}
    losses = Losses(change, {kernel.provider for kernel in narrowed})
    unchecked = []
    findings: list[tuple[Finding, str]] = []
    with ModelReader(change.head.cache, change.isolated) as reader:
        earlier = dict(reader.read_each(base, edited))
        for path, model in (
            *reader.read_each(head, edited),
            *reader.read_each(head, models_naming(exposed | rehashed, head, unchanged, change.head.cache)),
        ):
            before = earlier.get(path, model)
            if isinstance(model, Model) and isinstance(before, Model):
                for loss in losses.between(before, model):
                    findings.append((_finding(change, path, loss, lost_ops), _summary(change, loss)))
            # Of an edited `.onnx` file, `invalid-model` says so.
            elif isinstance(model, Unreadable) and not (path in earlier and path.endswith(".onnx")):
                unchecked.append(model)
    yield from summarised(
        findings,
        lambda alike: (
            not change.head.has_provider(alike[0].provider)
            or len({each.path for each in alike}) > _MOST_MODELS_SINGLY
        ),
        lambda alike: f" The models are {listed(quoted(_file_names(alike)), _MOST_MODELS_SINGLY)}.",
    )
    yield from unread_notes(rule, unchecked)


def _finding(change: Comparison, path: str, loss: Loss, lost_ops: set[str]) -> Finding:
    node, support = loss.node, loss.support
    # An edited model may be meant for another provider, or for a test that brings its own operator.
    kernels = change.head.operator(node.op).registered
    is_for_others = not change.head.schemas.versions(node.domain, node.op) or (
        bool(kernels) and all(kernel.provider != loss.provider for kernel in kernels)
    )
    is_sure = support.status == "none" and (node.op in lost_ops or not is_for_others)
    is_training = {each.training for each in change.base.operator(node.op).kernels} == {True}
    return rule.at(
        Place(path, 1),
        f"`{posixpath.basename(path)}` had a kernel for each node, and now has none for "
        f"{op_name(node.domain, node.op)} (node `{node.name}`): {support.reason}. "
        + _OUTCOMES[support.status],
        provider=loss.provider,
        domain=node.domain,
        op=node.op,
        key=path,
        severity="error" if is_sure and not is_training else "warning",
    )


def _summary(change: Comparison, loss: Loss) -> str:
    if not change.head.has_provider(loss.provider):
        return (
            f"{provider_name(loss.provider)} has no kernel left, and no other provider runs the models with "
            "these operators. Remove those models too, or keep kernels for them."
        )
    outcome = "They no longer load" if loss.support.status == "none" else "The runtime now works round that"
    return f"Models that had a kernel for each node now have none for these operators. {outcome}."


def _file_names(findings: list[Finding]) -> list[str]:
    return sorted({posixpath.basename(each.path) for each in findings})


rule = Rule(
    id="model-unsupported",
    summary="A model in the repository had a kernel for each node at the base, and no longer has.",
    breaks="""
        The tests that load the model fail, and so would users' models like it. Subgraphs and functions count.
        In a tree with hashes, an `.ort` file is looked up by its saved hashes, through the old-to-new table.
        A node that falls back to the CPU is no loss, and one that the runtime can work round is a warning,
        as is a training operator. Of a removed provider's models, only those that no other runs are reported.
        """,
    example="""
        `mnist.onnx` imports opset 8, and the change removes the kernel for MaxPool 8-11.
        """,
    fix="""
        Keep the kernel, or update the model. For an `.ort` file, see `hash-changed`.
        `kernelgate coverage MODEL` shows each node that has no kernel.
        """,
    compare=compare,
)
