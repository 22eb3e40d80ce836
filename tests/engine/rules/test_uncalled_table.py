import pytest

from kernelgate_config.policy import Policy
from kernelgate_engine.cache import Cache
from kernelgate_engine.review import judge
from kernelgate_engine.snapshot import Snapshot
from tests.support.runtime_tree import KERNELS, TABLE, row, runtime_tree, table

CALL = "CHECK(RegisterSome(registry));"


def snapshot(statement, rows=("Abs",), more=()):
    sources = {
        KERNELS: "".join(
            f"ONNX_CPU_OPERATOR_KERNEL({op}, 13, KernelDefBuilder(), {op});\n" for op in rows + more
        ),
        TABLE: table(*(row(op, 13) for op in rows), function="RegisterSome")
        + "".join(table(row(op, 13), function="RegisterMore") for op in more),
        "onnxruntime/core/all.cc": f"void Start(KernelRegistry& registry) {{\n  {statement}\n}}",
    }
    return Snapshot(runtime_tree(sources), Policy(), Cache(None))


@pytest.mark.parametrize("statement", ["", f"// {CALL}"])
def test_removing_the_last_call_of_a_table_removes_its_kernels(statement):
    [finding] = judge(snapshot(CALL), snapshot(statement)).findings
    assert (finding.rule, finding.severity, finding.path, finding.line) == (
        "support-removed",
        "error",
        TABLE,
        1,
    )
    assert "Nothing calls `RegisterSome`" in finding.message


def test_a_call_through_a_pointer_is_still_a_call():
    assert judge(snapshot(CALL), snapshot("Run(&RegisterSome, registry);")).findings == ()


@pytest.mark.parametrize(
    ("rows", "rule", "severity"),
    [(("Abs",), "kernel-not-registered", "warning"), (("Abs", "Neg"), "support-removed", "error")],
    ids=["a new kernel", "a kernel that was moved there"],
)
def test_a_new_table_must_be_called(rows, rule, severity):
    base = snapshot(CALL, rows)
    [finding] = judge(base, snapshot(CALL, more=("Neg",))).findings
    assert (finding.rule, finding.severity, finding.path, finding.line) == (rule, severity, TABLE, 8)
    assert "Nothing calls `RegisterMore`" in finding.message
    assert judge(base, snapshot(f"{CALL} CHECK(RegisterMore(registry));", more=("Neg",))).findings == ()


@pytest.mark.parametrize(
    "line",
    [
        "static auto* start = &RegisterSome;",
        "void Initialize() override { Run(&RegisterSome); }",
    ],
)
def test_a_line_that_starts_like_a_declaration_may_still_hold_a_use(line):
    assert judge(snapshot(CALL), snapshot(line)).findings == ()


def test_a_declaration_is_no_call():
    between_functions = "}\nStatus RegisterSome(KernelRegistry&);\nvoid Stop() {"
    assert len(judge(snapshot(CALL), snapshot(between_functions)).findings) == 1
