"""Which version of ONNX a tree is built with, and so which of ONNX's schemas exist for it."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from kernelgate_engine.manifest.records import ONNX_DOMAIN, Manifest, Place
from kernelgate_engine.manifest.registrations import Registrations
from kernelgate_engine.schemas.records import Pin, Schema, TypeParameter
from kernelgate_engine.schemas.standard import Standard
from kernelgate_engine.schemas.type_lists import type_list
from kernelgate_engine.source.tree import Tree

DEPENDENCIES = "cmake/deps.txt"
SUBMODULE = "cmake/external/onnx"
PATCH = "cmake/patches/onnx/onnx.patch"

_CPU = "CPUExecutionProvider"
_DEPENDENCY = re.compile(r"^onnx;(?:[^;\n]*/)?([^;/\n]+?)(?:\.zip|\.tar\.gz)?[ \t]*(?:;|$)", re.MULTILINE)
_RELEASE = re.compile(r"(?<![\d.])(\d{1,4})\.(\d{1,4})")
_UNDEPRECATED = re.compile(r"^ +(\w+),\n +(\d{1,4}),\n +OpSchema\(\)\n- +\.Deprecate\(\)", re.MULTILINE)

# Kernels may skip this many opsets and still be taken as the sign of a newer ONNX, not as a slip.
_LONGEST_STEP = 2


def read_pin(tree: Tree, registrations: Registrations, standard: Standard) -> Pin:
    text, place = _pinned_reference(tree)
    named = _RELEASE.search(text)
    if not named:
        return _inferred_pin(text, place, registrations.manifest, standard)
    number = int(named[1]), int(named[2])
    release = next((each for each in reversed(standard.releases) if each.number <= number), None)
    opsets = (release or standard.releases[0]).opsets
    return Pin(text, opsets, place, newer_than_package=number > standard.releases[-1].number)


def pinned_schemas(tree: Tree, pin: Pin, standard: Standard) -> Iterator[Schema]:
    """ONNX's schemas as the tree builds them: its patch keeps some that ONNX has deprecated."""
    patch = tree.text(PATCH) if PATCH in tree else ""
    kept = {(op, int(since)) for op, since in _UNDEPRECATED.findall(patch)} if "Deprecate" in patch else ()
    for schema in standard.schemas:
        if schema.since <= pin.opsets.get(schema.domain, schema.since):
            if schema.deprecated and (schema.op, schema.since) in kept:
                yield replace(schema, deprecated=False)
            else:
                yield _as_it_was(schema, pin.opsets[ONNX_DOMAIN])


def _as_it_was(schema: Schema, opset: int) -> Schema:
    """ONNX has changed these without giving them a new version."""
    if schema.op == "GroupNormalization" and opset < 23:
        return replace(schema, deprecated=False)
    if schema.op == "GridSample" and opset < 18:
        (image, grid), (result,) = schema.inputs, schema.outputs
        return replace(
            schema, inputs=(image, replace(grid, type="T1")), outputs=(replace(result, type="T2"),)
        )
    if schema.op == "Erf" and schema.since == 13 and opset < 25:
        numbers = tuple(sorted(type_list("all_numeric_types_ir4") or ()))
        return replace(schema, type_parameters=(TypeParameter("T", numbers),))
    return schema


def _pinned_reference(tree: Tree) -> tuple[str, Place | None]:
    """The build downloads what deps.txt names, so that outranks the submodule."""
    dependencies = tree.text(DEPENDENCIES) if DEPENDENCIES in tree else ""
    if row := _DEPENDENCY.search(dependencies):
        return row[1], Place(DEPENDENCIES, dependencies.count("\n", 0, row.start()) + 1)
    if commit := tree.object_id(SUBMODULE):
        return commit, Place(SUBMODULE, 1)
    return "", None


def _inferred_pin(text: str, place: Place | None, manifest: Manifest, standard: Standard) -> Pin:
    """A bare commit says nothing offline, but the CPU provider follows ONNX closely.

    Only a kernel that starts where a schema of its operator does is evidence, so a mistyped version is not.
    """
    kernels = [kernel for kernel in manifest.kernels if kernel.provider == _CPU] or manifest.kernels
    starts = {(kernel.domain, kernel.op, kernel.since) for kernel in kernels}
    reached: dict[str, int] = {}
    for schema in standard.schemas:
        if (schema.domain, schema.op, schema.since) in starts:
            reached[schema.domain] = max(schema.since, reached.get(schema.domain, 0))

    installed = standard.releases[-1]
    newest = installed.opsets[ONNX_DOMAIN]
    opset = reached.get(ONNX_DOMAIN, newest)
    if any(domain == ONNX_DOMAIN and newest < since <= opset + _LONGEST_STEP for domain, _, since in starts):
        return Pin(text, installed.opsets, place, inferred=True, newer_than_package=True)
    # A domain with no kernels is taken from the release that brought the default domain's opset.
    release = next(each for each in standard.releases if each.opsets[ONNX_DOMAIN] >= opset)
    opsets = {domain: reached.get(domain, usual) for domain, usual in release.opsets.items()}
    return Pin(text, opsets, place, inferred=True)
