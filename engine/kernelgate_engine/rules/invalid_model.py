import posixpath
import re
from collections.abc import Iterator

from kernelgate_engine.manifest.records import ONNX_DOMAIN, Place, Unread
from kernelgate_engine.models.records import Model
from kernelgate_engine.report.records import Finding
from kernelgate_engine.rules.framework import Comparison, Rule
from kernelgate_engine.rules.framework.model_files import models_among, unread_notes
from kernelgate_engine.snapshot import Snapshot
from kernelgate_engine.source.tree import Tree, Unreadable


def compare(change: Comparison) -> Iterator[Finding | Unread]:
    base, head = change.base, change.head
    moved = {base.tree.object_id(path) for path in change.changed_paths if path not in head.tree}
    paths = [
        path
        for path in models_among(change.changed_paths, head.tree, (".onnx",))
        if head.tree.object_id(path) != base.tree.object_id(path)
        and (path in base.tree or head.tree.object_id(path) not in moved)
    ]
    if not paths:
        return
    from kernelgate_engine.models.reader import ModelReader, NotRun

    unchecked, faults = [], {}
    with ModelReader(head.cache, change.isolated) as reader:
        for path, model in reader.read_each(head.tree, paths, check=True):
            if isinstance(model, Model):
                if excuse := _excuse(model, head):
                    unchecked.append(Unreadable(path, excuse))
                elif fault := _fault(model, path, head.tree):
                    faults[path] = fault
            # A new model is at worst a warning, so the verdict does not depend on it.
            elif isinstance(model, NotRun) or path not in base.tree:
                unchecked.append(model)
            else:
                yield Unread(path, 1, model.reason)
        earlier = dict(
            reader.read_each(base.tree, [path for path in faults if path in base.tree], check=True)
        )
    for path, fault in faults.items():
        before = earlier.get(path)
        was_valid = isinstance(before, Model) and not _fault(before, path, base.tree)
        advice = (
            "The base's copy was valid." if was_valid else "Ignore this if a test needs it to be invalid."
        )
        yield rule.at(
            Place(path, 1),
            f"`{posixpath.basename(path)}` is not a valid ONNX model: {fault.rstrip('.')}. {advice}",
            key=path,
            severity="error" if was_valid else "warning",
        )
    yield from unread_notes(rule, unchecked)


def _fault(model: Model, path: str, tree: Tree) -> str:
    for name in model.external_files:
        relative = posixpath.normpath(name.replace("\\", "/"))
        if relative.split("/")[0] in ("", "..") or ":" in relative:
            return f"its external data `{name[:200]}` is outside its folder"
        if posixpath.join(posixpath.dirname(path), relative) not in tree:
            return f"its external data `{name[:200]}` is not in the repository"
    return model.unparsed or model.fault


def _excuse(model: Model, snapshot: Snapshot) -> str:
    """Why the checker's refusal says nothing about the model."""
    if model.fault and model.too_new:
        return "the installed onnx package is too old for it"
    if unknown := re.match(r"No Op registered for (\w+) with domain_version of (\d{1,9})", model.fault):
        schema = snapshot.schemas.at(ONNX_DOMAIN, unknown[1], int(unknown[2]))
        if schema and schema.place:
            return f"ONNX's checker does not know the runtime's own {schema.op}"
    return ""


rule = Rule(
    id="invalid-model",
    summary="A changed model fails the ONNX checker or shape inference.",
    breaks="""
        The test that loads the model fails, or passes for the wrong reason. Test models are often invalid on
        purpose, so this is a warning unless the base's copy was valid. External data must be in the
        repository, in or under the model's folder.
        """,
    example="""
        A script regenerates `add.onnx` with inputs of shapes `[2, 3]` and `[4]`, which do not broadcast. Or
        the file was committed as text, and its bytes were changed.
        """,
    fix="Make the model again, and run `onnx.checker.check_model(path, full_check=True)` on it.",
    severity="warning",
    compare=compare,
)
