"""The schemas of the installed `onnx` package. It is slow to import, so a warm run reads only the cache."""

import ast
import functools
import re
import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from kernelgate_engine.cache import Cache
from kernelgate_engine.manifest.records import ONNX_DOMAIN, Record
from kernelgate_engine.schemas.records import OPTIONS, Parameter, Schema, TypeParameter, type_string

if TYPE_CHECKING:
    from onnx.defs import OpSchema

_EXTENSION = "onnx.onnx_cpp2py_export"
_ORDER = attrgetter("domain", "op", "since")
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
    releases = []
    for name, _, *opsets in _version_table():
        major, minor, *_ = name.split(".")
        # The oldest rows have no column for training.
        newest = dict(zip(_VERSIONED_DOMAINS, [*opsets, 0], strict=False))
        releases.append(Release((int(major), int(minor)), newest))
    schemas = sorted(map(_schema, _extension().defs.get_all_schemas_with_history()), key=_ORDER)
    return Standard(tuple(schemas), tuple(releases))


def _extension() -> ModuleType:
    """The package's compiled part alone. Its Python takes ten times as long to import, for NumPy's types."""
    if _EXTENSION not in sys.modules:
        spec = PathFinder.find_spec(_EXTENSION, [str(_package_folder())])
        assert spec and spec.loader
        sys.modules[_EXTENSION] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[_EXTENSION])
    return sys.modules[_EXTENSION]


def _version_table() -> list[tuple[Any, ...]]:
    """`onnx.helper.VERSION_TABLE`, read rather than imported."""
    source = (_package_folder() / "helper.py").read_text(encoding="utf-8")
    [table] = re.findall(r"^VERSION_TABLE\b[^=]*= (\[.*?^\])", source, re.DOTALL | re.MULTILINE)
    return list(ast.literal_eval(table))


def _package_folder() -> Path:
    return Path(installation()[0]).parent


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
