import pytest

from tests.support.registrations import Registration, found, kernel, lint, said
from tests.support.runtime_tree import row

RULE = "invalid-type-constraint"


@pytest.mark.parametrize(
    "legal",
    [
        kernel("Resize", 11, 12, T1="float"),
        kernel("StringNormalizer", 10, X="std::string"),
        kernel("GatherND", 13, T="float", indices="int64_t"),
        kernel("Shape", 13, 14, T1="int64_t"),
    ],
    ids=["type parameter", "input", "input with a fixed type", "type of an output"],
)
def test_legal_names_pass(legal):
    assert found(RULE, lint([legal])) == []


def test_a_renamed_parameter_is_suggested():
    report = lint([kernel("Resize", 11, 12)])
    assert said(RULE, report) == [
        "error: CPU Resize 11-12 constrains `T`, but no input or output of Resize-11 has that type "
        "parameter or name. Such a node fails to load, or its type goes unchecked. Did you mean `T1`?"
    ]
    assert '.TypeConstraint("T1", ' in found(RULE, report)[0].suggestion


def test_an_argument_with_a_fixed_type_is_suggested_by_its_name():
    [finding] = found(RULE, lint([kernel("GatherND", 13, T="float", Tind="int64_t")]))
    assert finding.message.endswith("Did you mean `indices`?")


def test_a_name_must_hold_in_every_schema_of_the_range():
    assert said(RULE, lint([kernel("Resize", 10, 12)])) == [
        "error: CPU Resize 10-12 constrains `T`, but no input or output of Resize-11 has that type "
        "parameter or name. Such a node fails to load, or its type goes unchecked. Split the range where "
        "the schema's names change."
    ]


def test_a_shared_macro_is_pointed_at_but_not_rewritten():
    macro = """#define POOL(op, type) ONNX_CPU_OPERATOR_TYPED_KERNEL(op, 22, type, KernelDefBuilder() \\
        .TypeConstraint("T", DataTypeImpl::GetTensorType<type>()) \\
        .TypeConstraint("I", DataTypeImpl::GetTensorType<int64_t>()), op)"""
    uses = [(op, type_) for op in ("MaxPool", "AveragePool") for type_ in ("float", "double")]
    pools = [Registration(f"POOL({op}, {type_});", (row(op, 22, token=type_),)) for op, type_ in uses]
    report = lint([Registration(macro, ()), *pools])
    assert [(each.op, each.line, each.suggestion) for each in found(RULE, report)] == [
        ("AveragePool", 4, None)
    ] * 2
    assert said(RULE, report) == [
        "error: CPU AveragePool 22+ constrains `I`, but no input or output of AveragePool-22 has that type "
        "parameter or name. Such a node fails to load, or its type goes unchecked. Remove it, or use `T`. "
        "(Kernels for `double` and `float`.)"
    ]


def test_an_inactive_kernel_is_judged_too():
    assert len(found(RULE, lint([kernel("Resize", 11, 12, when="defined(USE_RESIZE)")]))) == 1
