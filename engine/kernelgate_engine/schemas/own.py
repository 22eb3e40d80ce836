"""The schemas that a tree defines in its own C++."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from kernelgate_config.profiles import Flags, Profile
from kernelgate_engine.cache import Cache
from kernelgate_engine.cpp.survey import Job, survey
from kernelgate_engine.manifest.records import ONNX_DOMAIN, Place
from kernelgate_engine.manifest.registrations import Registrations
from kernelgate_engine.schemas.parts import Call, FileSchemas, SetKey
from kernelgate_engine.schemas.records import RUN_TIME_DOMAINS, Schema, UnreadSchema
from kernelgate_engine.source.tree import Tree

if TYPE_CHECKING:
    from kernelgate_engine.cpp.program import Program
    from kernelgate_engine.cpp.sites import SiteFinder
    from kernelgate_engine.cpp.view import View

# The manifest has every provider's kernels, so the schemas that come with a provider are there too.
_PROVIDER_FLAGS = {"USE_DML": 1}
_ONNX_OWNERS = {"Onnx": ONNX_DOMAIN, "OnnxML": "ai.onnx.ml"}


def _file_reader(program: Program, finder: SiteFinder) -> Callable[[View], FileSchemas | None]:
    from kernelgate_engine.schemas.files import file_reader

    return file_reader(program, finder)


_SCHEMAS = Job(
    "schemas",
    seeds=(
        "OpSchemaRegisterOnce",
        "RegisterSchema",
        "GetOpSchema",
        "ONNX_OPERATOR_SCHEMA",
        "ONNX_OPERATOR_SET_SCHEMA",
        "ONNX_OPERATOR_SET_SCHEMA_EX",
    ),
    hints=("OPERATOR_SCHEMA", "OPERATOR_SET_SCHEMA", "Schemas"),
    shape=FileSchemas,
    reader=_file_reader,
    chained=True,
)


def read_own(
    tree: Tree,
    profile: Profile,
    flags: Flags,
    registrations: Registrations,
    standard: Sequence[Schema],
    cache: Cache,
) -> tuple[list[Schema], list[UnreadSchema]]:
    """From the usual folders. Only if a kernel still lacks a schema is the rest of the tree searched."""
    flags = {**_PROVIDER_FLAGS, **flags}
    usual = survey(tree, replace(profile, source_roots=profile.schema_roots), flags, cache, _SCHEMAS)
    schemas, unread = _link(list(usual.results.values()), standard)
    unread += (UnreadSchema(Place(each.path, each.line), each.reason) for each in usual.unread)

    known = {(each.domain, each.op) for each in schemas} | {(each.domain, each.op) for each in unread}
    lacking = {
        (domain, op)
        for domain, op in registrations.claimed - known
        if not domain.startswith((ONNX_DOMAIN, *RUN_TIME_DOMAINS))
        and any(kernel.domain == domain for kernel in registrations.operator(op).registered)
    }
    if lacking:
        anywhere = survey(tree, profile, flags, cache, _SCHEMAS)
        more, more_unread = _link(list(anywhere.results.values()), standard)
        schemas += (each for each in more if (each.domain, each.op) in lacking)
        unread += (each for each in more_unread if any(each.op == op for _, op in lacking))
    return schemas, unread


def _link(files: list[FileSchemas], standard: Sequence[Schema]) -> tuple[list[Schema], list[UnreadSchema]]:
    defined = [each for file in files for each in file.defined]
    unread = [each for file in files for each in file.unread]
    listed = {key for file in files for key in file.listed}
    never_called = _never_called(call for file in files for call in file.calls)
    own = {each.key: each.schema for each in defined}
    onnx = {(each.domain, each.op, each.since): each for each in standard}

    def original(key: SetKey) -> Schema | None:
        return own.get(key) or onnx.get((_ONNX_OWNERS.get(key.owner, ""), key.op, key.since))

    schemas = []
    for each in defined:
        schema = each.schema
        if each.copy_of:
            if not (copied := original(each.copy_of)):
                reason = f"it is a copy of `{each.copy_of.op}` {each.copy_of.since}, which is not known"
                unread.append(UnreadSchema(schema.place or Place("", 1), reason, schema.domain, schema.op))
                continue
            schema = replace(
                schema, inputs=copied.inputs, outputs=copied.outputs, type_parameters=copied.type_parameters
            )
        if each.function in never_called or (each.key and each.key not in listed):
            schema = replace(schema, active=False)
        schemas.append(schema)
    return schemas, unread


def _never_called(calls: Iterable[Call]) -> set[str]:
    """The functions whose every call is out of the build. One with no call in sight is taken as called."""
    by_callee = defaultdict(list)
    for call in calls:
        by_callee[call.callee].append(call)
    # `RegisterOrtOpSchemas` is called only by a tool, so its calls say nothing where there are others.
    for callee, its_calls in by_callee.items():
        by_runtime = [each for each in its_calls if each.caller in by_callee or "Register" not in each.caller]
        by_callee[callee] = by_runtime or its_calls
    found: set[str] = set()
    while fresh := {
        callee
        for callee in by_callee.keys() - found
        if all(not call.active or call.caller in found for call in by_callee[callee])
    }:
        found |= fresh
    return found
