"""The NumPy side of the checks, against values worked out in closed form."""

import numpy as np
import pytest

from kernelgate_engine.smoke.training.guest import expect, problems, reference

SQUARED = reference.mean_of(reference.squared_errors)


def test_finite_differences_give_the_gradient_of_a_linear_model():
    batch = problems.LINEAR.batch(0)
    errors = 2 * (problems.LINEAR.scores() - batch.target) / batch.target.size
    gradients = problems.LINEAR.gradients(SQUARED)
    np.testing.assert_allclose(gradients["weight"], errors.T @ batch.inputs["x"], rtol=1e-6)
    np.testing.assert_allclose(gradients["bias"], errors.sum(axis=0), rtol=1e-6)


def test_the_first_step_of_adam_is_the_rate_against_the_gradient():
    moved = reference.Adam(eps=0.0).updated("w", np.ones(2), np.array([30.0, -0.02]), 0.1, 1)
    np.testing.assert_allclose(moved, [0.9, 1.1])


def test_the_data_has_float_integer_and_boolean_inputs():
    assert {array.dtype.name for array in problems.MIXED.batch(0).inputs.values()} == {
        "float32",
        "int64",
        "bool",
    }


@pytest.mark.parametrize(
    ("actual", "message"),
    [
        ([1.0, 2.01], "it is 2.01 at index 1, not 2"),
        ([np.nan, 2.0], "it is nan at index 0, not 1"),
        ([1.0, np.inf], "it is inf at index 1, not 2"),
        ([[1.0, 2.0]], r"it has the shape \(1, 2\), not \(2,\)"),
        (None, "it is missing"),
    ],
)
def test_a_wrong_value_is_named(actual, message):
    with pytest.raises(expect.Wrong, match=message):
        expect.close("it", actual, [1.0, 2.0])


def test_a_property_must_keep_its_type():
    with pytest.raises(expect.Wrong, match=r"it is 3\.0, not 3"):
        expect.equal("it", 3.0, 3)


@pytest.mark.parametrize("expected", [np.nan, np.inf])
def test_an_expected_value_that_is_not_finite_excuses_nothing(expected):
    with pytest.raises(expect.Wrong):
        expect.close("the gradient", [1.0, 2.0], [expected, 5.0])
