import numpy as np
import pytest

from kernelgate_engine.smoke.graph.guest.bundle import Bundle, Sample, Tolerance, pack, unpack
from kernelgate_engine.smoke.graph.guest.difference import difference

PLAIN = Tolerance(1e-3)
QUANTISED = Tolerance(1e-3, step=0.1, share_off=0.3)
STEPS = np.arange(100, dtype="uint8")


@pytest.mark.parametrize(
    ("actual", "expected", "tolerance", "found"),
    [
        (np.float32([1, 2.0001]), np.float32([1, 2]), PLAIN, None),
        (np.float32([1, 2.5]), np.float32([1, 2]), PLAIN, "1 of 2 values: 2.5 instead of 2, an error of 0.5"),
        (np.float32([np.nan]), np.float32([1]), PLAIN, "nan instead of 1"),
        (np.float32([1]), np.float32([np.nan]), PLAIN, None),
        (np.float32([np.inf, 1]), np.float32([-np.inf, 1]), PLAIN, "inf instead of -inf"),
        (np.float32([np.inf, 9]), np.float32([np.inf, 1]), PLAIN, "9 instead of 1"),
        (np.float32([[1]]), np.float32([1]), PLAIN, "shape [1, 1] instead of [1]"),
        (np.zeros((0, 2)), np.zeros((0, 3)), PLAIN, "shape [0, 2] instead of [0, 3]"),
        (np.float64([1]), np.float32([1]), PLAIN, "type float64 instead of float32"),
        (np.int64([2**53 + 1]), np.int64([2**53]), PLAIN, "1 of 1 values"),
        (np.array([True]), np.array([False]), PLAIN, "True instead of False"),
        (np.array(["a"], object), np.array(["a"]), PLAIN, None),
        ([np.float32(1)], [], PLAIN, "1 items instead of 0"),
        ([{1: 0.5}], [{1: 0.9}], PLAIN, "0.5 instead of 0.9"),
        (STEPS + (STEPS < 10), STEPS, QUANTISED, None),
        (STEPS + (STEPS < 50), STEPS, QUANTISED, "50 of 100 values"),
        (STEPS + (STEPS < 1) * np.uint8(2), STEPS, QUANTISED, "2 instead of 0"),
        (np.float32([1]), np.float32([2]), Tolerance(0, values_matter=False), None),
    ],
)
def test_what_counts_as_a_difference(actual, expected, tolerance, found):
    message = difference(actual, expected, tolerance)
    assert found in message if found else message is None


def test_a_bundle_keeps_scalars_strings_sequences_and_empty_tensors():
    values = [np.float16(2), np.array([["é"]], object), [np.zeros((0, 2), "int8")], None]
    [sample] = unpack(pack(Bundle(b"", [Sample({}, values)], PLAIN))).samples
    assert difference(sample.expected, values, Tolerance(0)) is None
