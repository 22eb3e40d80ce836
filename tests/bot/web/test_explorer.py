import pytest

from kernelgate_bot.web.explorer import grid, matching
from kernelgate_engine.manifest.records import Constraint, Kernel, Place

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


def kernel(op, since, until, provider=CPU, domain="ai.onnx", kind="float"):
    constraint = Constraint("T", (f"tensor({kind})",), Place("a.cc", 1))
    return Kernel(provider, domain, op, since, until, (constraint,), 1000 + since, "a.cc", 1)


@pytest.mark.parametrize(
    ("ranges", "cell"),
    [
        ([(13, None), (6, 12)], "6+"),
        ([(1, 5), (7, 7), (9, None)], "1-5, 7, 9+"),
        ([(1, 10), (2, 3), (11, 12)], "1-12"),
        ([(1, None), (13, 17)], "1+"),
    ],
)
def test_a_cell_joins_ranges_that_meet(ranges, cell):
    assert grid([kernel("Abs", *each) for each in ranges]).rows[0].cells == (cell,)


def test_operators_of_one_name_in_two_domains_get_a_row_each():
    found = grid([kernel("Gelu", 20, None), kernel("Gelu", 1, None, CUDA, "com.microsoft")])
    assert found.providers == (CPU, CUDA)
    assert [(row.domain, row.cells) for row in found.rows] == [
        ("ai.onnx", ("20+", "")),
        ("com.microsoft", ("", "1+")),
    ]


@pytest.mark.parametrize(
    ("search", "provider", "opset", "sinces"),
    [
        ("aBs", "", None, [6, 13]),
        ("abs float16", "", None, [13]),
        ("float", "", None, [6, 1]),
        ("1006", "", None, [6]),
        ("microsoft", "", None, [1]),
        ("", CUDA, None, [13]),
        ("abs", "", 12, [6]),
        ("abs", "", 99, [13]),
        (".*", "", None, []),
    ],
)
def test_search(search, provider, opset, sinces):
    kernels = [
        kernel("Abs", 6, 12),
        kernel("Abs", 13, None, CUDA, kind="float16"),
        kernel("Gelu", 1, None, domain="com.microsoft"),
    ]
    assert [each.since for each in matching(kernels, search, provider, opset)] == sinces
