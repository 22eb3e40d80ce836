import pytest

from kernelgate_engine.cache import Cache
from kernelgate_engine.schemas.standard import load_standard
from kernelgate_engine.schemas.type_lists import type_list


@pytest.mark.parametrize(
    ("functions", "op", "since"),
    [
        ("all_tensor_types", "Transpose", 1),
        ("all_tensor_types_with_bfloat", "Transpose", 13),
        ("all_tensor_types_ir4", "Transpose", 13),
        ("all_tensor_types_ir9", "Reshape", 19),
        ("all_tensor_types_ir10", "Reshape", 21),
        ("all_tensor_types_ir11", "Reshape", 23),
        ("all_tensor_types_ir12", "Reshape", 24),
        ("all_tensor_types_ir13", "Reshape", 25),
        ("all_non_complex_tensor_types_ir10", "Cast", 21),
        ("all_numeric_types", "Abs", 6),
        ("all_numeric_types_ir4", "Abs", 13),
        ("all_float_types_ir4", "Sin", 22),
        ("all_float_types_ir9", "IsNaN", 20),
        ("numeric_types_for_math_reduction", "ReduceSum", 11),
        ("numeric_types_for_math_reduction_ir4", "ReduceSum", 13),
        ("all_tensor_sequence_types", "SequenceLength", 11),
        ("all_tensor_types_ir9 all_tensor_sequence_types all_optional_types", "Identity", 19),
    ],
)
def test_each_list_is_what_a_schema_of_onnx_is_written_with(functions, op, since):
    [schema] = [each for each in load_standard(Cache(None)).schemas if (each.op, each.since) == (op, since)]
    listed = [each for function in functions.split() for each in type_list(function)]
    assert tuple(sorted(listed)) == schema.type_parameters[0].types


@pytest.mark.parametrize("function", ["all_tensor_types_ir99", "my_types", ""])
def test_an_unknown_list_is_not_guessed(function):
    assert type_list(function) is None
