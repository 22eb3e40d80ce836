"""Registrations written as C++ from a short description, and what the rules say of them."""

from dataclasses import dataclass

from kernelgate_config.profiles import ONNX_RUNTIME
from kernelgate_engine.cache import Cache
from kernelgate_engine.policy import read_policy
from kernelgate_engine.report.grouping import grouped
from kernelgate_engine.review import judge, lint_snapshot
from kernelgate_engine.snapshot import Snapshot
from tests.support.runtime_tree import FRAMEWORK, KERNELS, TABLE, row, runtime_tree, table

POLICY = ".github/kernelgate.yml"
SCHEMAS = "onnxruntime/core/graph/contrib_ops/contrib_defs.cc"
CONSTANTS = "include/onnxruntime/core/graph/constants.h"
ALL_TYPES = "DataTypeImpl::AllTensorTypes()"
NHWC_SCHEMAS = """
void RegisterContribSchemas() {
  ONNX_OPERATOR_SCHEMA(Conv).SetDomain("com.ms.internal.nhwc").SinceVersion(11)
      .Input(0, "X", "", "T").Output(0, "Y", "", "T").TypeConstraint("T", {"tensor(float)"}, "");
}
"""


@dataclass(frozen=True)
class Registration:
    definition: str
    rows: tuple[str, ...]


def kernel(
    op,
    since,
    until=None,
    *,
    typed=None,
    calls="",
    rows=1,
    provider="Cpu",
    domain="kOnnxDomain",
    when="",
    **types,
):
    """Each other keyword is a constraint, as `T="float double"`. By default `T` is `typed`, or float."""
    provider = f"k{provider}ExecutionProvider"
    builder = "KernelDefBuilder()" + calls
    for name, listed in (types or {"T": typed or "float"}).items():
        tensors = ", ".join(f"DataTypeImpl::GetTensorType<{each}>()" for each in listed.split())
        builder += f'.TypeConstraint("{name}", {listed if listed == ALL_TYPES else "{" + tensors + "}"})'
    kind = "VERSIONED_" * (until is not None) + "TYPED_" * (typed is not None)
    arguments = [op, domain, since, until, typed, provider, builder, op]
    definition = f"ONNX_OPERATOR_{kind}KERNEL_EX({', '.join(str(a) for a in arguments if a is not None)});"
    listing = row(op, since, until, typed, provider, domain)
    if when:
        definition, listing = (f"#if {when}\n{each}\n#endif" for each in (definition, listing))
    return Registration(definition, (listing,) * rows)


def sources(*registrations, onnx="1.18.0", path=KERNELS):
    """The first definition is on line 2 of `path`, and the first row on line 4 of the table."""
    include = '#include "core/framework/op_kernel.h"\n'
    return {
        "cmake/deps.txt": f"# name;archive\nonnx;https://example.invalid/onnx/v{onnx}.zip;0\n",
        path: include + "".join(f"{each.definition}\n" for each in registrations),
        TABLE: include + table(*(line for each in registrations for line in each.rows)),
    }


def with_nhwc(*kernels):
    """Adds the domains `kNhwc`, which has a schema for Conv-11, and `kFused`."""
    files = sources(*kernels) | {SCHEMAS: NHWC_SCHEMAS}
    more = 'const char* kNhwc = "com.ms.internal.nhwc";\nconst char* kFused = "xnnpack";\n'
    return files | {CONSTANTS: FRAMEWORK[CONSTANTS] + more}


def with_own_schema(*kernels, types="float double", when="1"):
    """Adds the domain `kOwn`, whose schema for Blur-1 is on line 3 of `SCHEMAS`."""
    allowed = ", ".join(f'"tensor({each})"' for each in types.split())
    schema = f"""void RegisterContribSchemas() {{
#if {when}
  ONNX_OPERATOR_SCHEMA(Blur).SetDomain("com.example").SinceVersion(1)
      .Input(0, "X", "", "T").Output(0, "Y", "", "T").TypeConstraint("T", {{{allowed}}}, "");
#endif
}}"""
    domain = FRAMEWORK[CONSTANTS] + 'const char* kOwn = "com.example";\n'
    return sources(*kernels) | {SCHEMAS: schema, CONSTANTS: domain}


def snapshot(content, policy=None):
    """Of a list of registrations, or of files."""
    tree = runtime_tree(content if isinstance(content, dict) else sources(*content))
    return Snapshot(tree, policy or read_policy(tree), Cache.default(), ONNX_RUNTIME)


def lint(content):
    return lint_snapshot(snapshot(content))


def check(before, after):
    base = snapshot(before)
    return judge(base, snapshot(after, base.policy))


def found(rule, report):
    assert not report.unread
    return [each for each in report.findings if each.rule == rule]


def said(rule, report):
    """What a person is shown."""
    return [f"{group.severity}: {text}" for group in grouped(found(rule, report)) for text in group.messages]
