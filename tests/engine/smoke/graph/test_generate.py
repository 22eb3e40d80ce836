import re

import numpy as np
import onnx
import pytest

from kernelgate_engine.smoke.graph.generate.draft import to_model
from kernelgate_engine.smoke.graph.generate.pattern import all_patterns, pattern
from kernelgate_engine.smoke.graph.guest.author import generated_cases


@pattern(opsets=(17, 11), types=("float32", "bool"), pairs=100)
def sample(g):
    y = g.node(g.each("op", "Add", "Mul"), g.input(g.vary("shape", [2, 3], [3])), 2)
    return g.ReduceSum(y, axes=[0], keepdims=(None, 0))


VARIANTS = dict(sample.variants())


def test_forms_are_crossed_with_departures_and_twists():
    assert VARIANTS.keys() >= {
        "op=Add",
        "op=Mul, shape=[3]",
        "op=Mul, shape=[3], keepdims=0",
        "opset=11, op=Add",
        "op=Add, Add has a second consumer",
        "op=Add, Add is also an output",
        "op=Add, input 1 of Add is overridden",
        "op=Add, input is empty",
        "op=Add, inside a subgraph",
    }


def test_a_named_operand_is_an_input_or_an_attribute_as_the_opset_has_it():
    new, old = (to_model(VARIANTS[label]).graph.node[1] for label in ("op=Add", "opset=11, op=Add"))
    assert (len(new.input), len(new.attribute)) == (2, 0)
    assert (len(old.input), old.attribute[0].name) == (1, "axes")


def test_an_invalid_combination_is_left_out():
    assert to_model(VARIANTS["type=bool, op=Add"]) is None


@pytest.mark.parametrize(
    "twist", ["inside a subgraph", "inside a function", "constants are nodes", "rank is unknown"]
)
def test_a_twist_of_the_surroundings_keeps_the_meaning(twist):
    from onnx.reference import ReferenceEvaluator

    drafts = VARIANTS["op=Add"], VARIANTS[f"op=Add, {twist}"]
    plain, twisted = (ReferenceEvaluator(to_model(draft)).run(None, draft.inputs) for draft in drafts)
    np.testing.assert_array_equal(plain, twisted)


def test_cases_are_the_same_each_time_and_can_be_picked_by_key():
    cases = generated_cases("pad-of-axes", ["*"])
    assert generated_cases("pad-of-axes", [cases[3]["key"]]) == [cases[3]]
    assert re.fullmatch(r"Pad, Conv \(axes=.*, op=Conv\)", cases[0]["subject"])


@pytest.mark.full
@pytest.mark.parametrize("name", all_patterns())
def test_a_pattern_makes_mostly_valid_graphs(name):
    variants = all_patterns()[name].variants()
    onnx.checker.check_model(to_model(variants[0].draft), full_check=True)
    assert len(generated_cases(name, ["*"])) > 0.75 * len(variants)
