import pytest

from tests.support.registrations import found, kernel, lint, said, sources

RULE = "constraint-by-argument"
RESOLVER = {"onnxruntime/core/framework/kernel_type_str_resolver.cc": ""}
BY_NAME = sources(kernel("Neg", 13, X="float"))


def test_an_argument_with_a_type_parameter_is_known_only_by_that():
    assert said(RULE, lint(BY_NAME | RESOLVER)) == [
        "warning: CPU Neg 13+ constrains `X`, but the registry knows that argument of Neg-13 only by its "
        "type parameter. Such a node fails to load. Use `T`."
    ]


def test_the_old_registry_takes_either_name():
    assert lint(BY_NAME).findings == ()


@pytest.mark.parametrize(
    "legal", [kernel("Neg", 13, T="float"), kernel("GatherND", 13, T="float", indices="int64_t")]
)
def test_a_type_parameter_or_an_argument_of_a_fixed_type(legal):
    assert found(RULE, lint(sources(legal) | RESOLVER)) == []
