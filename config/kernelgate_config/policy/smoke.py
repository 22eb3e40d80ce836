"""Which runtime the smoke checks test, and what the graph checks expect of it."""

from typing import Annotated, Literal

from msgspec import Meta

from kernelgate_config.policy.section import Section


class Fusion(Section, frozen=True):
    model: Annotated[str, Meta(min_length=1, description="Path of an ONNX model in the repository.")]
    expect: Annotated[
        tuple[str, ...], Meta(description="Operator types that its optimised graph must hold.")
    ] = ()
    absent: Annotated[
        tuple[str, ...], Meta(description="Operator types that its optimised graph must not hold.")
    ] = ()
    level: Annotated[
        Literal["basic", "extended", "all"], Meta(description="The optimisation level to look at.")
    ] = "extended"


class SmokePolicy(Section, frozen=True):
    graph: Annotated[bool, Meta(description="Run the graph checks on pull requests.")] = True
    artifact: Annotated[
        str,
        Meta(description="Name of the Actions artifact that holds the wheel built by CI. A glob pattern."),
    ] = ""
    workflow: Annotated[
        str,
        Meta(description="Path of the workflow that builds the artifact. If empty, any workflow may be it."),
    ] = ""
    required: Annotated[
        tuple[Literal["graph", "training"], ...],
        Meta(
            description="Suites whose check run ends as `action_required`, not `neutral`, if it cannot tell."
        ),
    ] = ()
    fusions: Annotated[
        tuple[Fusion, ...], Meta(description="Models with the operators expected in their optimised graphs.")
    ] = ()
