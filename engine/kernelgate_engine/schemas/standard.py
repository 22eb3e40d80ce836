"""The schemas of the installed `onnx` package. It is slow to import, so a warm run reads only the cache."""

import functools
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from kernelgate_engine.cache import Cache
from kernelgate_engine.manifest.records import ONNX_DOMAIN, Record
from kernelgate_engine.schemas.records import OPTIONS, Parameter, Schema, TypeParameter, type_string

if TYPE_CHECKING:
    from onnx.defs import OpSchema

# In the order of the columns of onnx.helper.VERSION_TABLE.
_VERSIONED_DOMAINS = (ONNX_DOMAIN, "ai.onnx.ml", "ai.onnx.preview.training")


class Release(Record, frozen=True):
    number: tuple[int, int]
    """Major and minor: a patch release adds no opset."""
    opsets: dict[str, int]


class Standard(Record, frozen=True):
    schemas: tuple[Schema, ...]
    releases: tuple[Release, ...]
    """Oldest first. The last is the installed one."""


@functools.lru_cache(maxsize=1)
def load_standard(cache: Cache) -> Standard:
    return cache.remember("onnx", installation(), Standard, _ask_package)


def installation() -> tuple[str, int]:
    """Tells one installation of onnx from another. Reading its metadata would cost more than the cache."""
    spec = find_spec("onnx")
    assert spec and spec.origin
    return spec.origin, Path(spec.origin).stat().st_ctime_ns


@functools.cache
def _ask_package() -> Standard:
    from onnx.defs import get_all_schemas_with_history
    from onnx.helper import VERSION_TABLE

    releases = []
    for name, _, *opsets in VERSION_TABLE:
        major, minor, *_ = name.split(".")
        # The oldest rows have no column for training.
        newest = dict(zip(_VERSIONED_DOMAINS, [*opsets, 0], strict=False))
        releases.append(Release((int(major), int(minor)), newest))
    schemas = sorted(map(_schema, get_all_schemas_with_history()), key=lambda s: (s.domain, s.op, s.since))
    return Standard(tuple(schemas), tuple(releases))


def _schema(schema: "OpSchema") -> Schema:
    options = {getattr(schema.FormalParameterOption, name): option for name, option in OPTIONS.items()}
    inputs, outputs = (
        tuple(Parameter(each.name, type_string(each.type_str), options[each.option]) for each in side)
        for side in (schema.inputs, schema.outputs)
    )
    type_parameters = tuple(
        TypeParameter(each.type_param_str, tuple(sorted(map(type_string, each.allowed_type_strs))))
        for each in schema.type_constraints
    )
    domain = schema.domain or ONNX_DOMAIN
    return Schema(
        domain, schema.name, schema.since_version, inputs, outputs, type_parameters, schema.deprecated
    )
