import pytest

from tests.support.registrations import found, kernel, lint, said

RULE = "bad-argument-index"


def on_host(index):
    return f".InputMemoryType(OrtMemTypeCPUInput, {index})"


@pytest.mark.parametrize(
    "right",
    [
        kernel("Slice", 13, calls=on_host(4)),
        kernel("Concat", 13, calls=on_host(7)),
        kernel("Squeeze", 11, 20, calls=on_host(1)),
        kernel("Relu", 14, calls=".MayInplace(0, 0)"),
    ],
    ids=["the last optional input", "variadic", "in a later schema of the range", "in place"],
)
def test_indices_of_real_arguments_pass(right):
    assert found(RULE, lint([right])) == []


def test_an_input_past_the_last_is_an_error():
    assert said(RULE, lint([kernel("Flatten", 13, 20, calls=on_host(1))])) == [
        "error: CPU Flatten 13-20 passes input 1 to `InputMemoryType`, but Flatten-13 has 1 input "
        "(`input`), counted from 0. Correct the index, or remove the call."
    ]


@pytest.mark.parametrize(
    "calls",
    [
        ".Alias(0, 1)",
        ".Alias(1, 0)",
        ".MayInplace(0, 1)",
        ".OutputMemoryType(OrtMemTypeCPUOutput, 1)",
        on_host(-1),
    ],
)
def test_every_kind_of_index_is_judged(calls):
    assert len(found(RULE, lint([kernel("Relu", 14, calls=calls)]))) == 1
