import pytest

from kernelgate_config.policy import Policy
from kernelgate_engine.cache import Cache
from kernelgate_engine.review import judge
from kernelgate_engine.snapshot import Snapshot
from tests.support.runtime_tree import KERNELS, TABLE, row, runtime_tree, table

CALL = "CHECK(RegisterSome(registry));"


def snapshot(statement):
    sources = {
        KERNELS: "ONNX_CPU_OPERATOR_KERNEL(Abs, 13, KernelDefBuilder(), Abs);",
        TABLE: table(row("Abs", 13), function="RegisterSome"),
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
