from typing import Annotated

from msgspec import Meta

from kernelgate_config.policy.section import Section


class TrainingPolicy(Section, frozen=True):
    enabled: Annotated[
        bool, Meta(description="Run the training checks on pull requests that touch training code.")
    ] = True
    paths: Annotated[
        tuple[str, ...] | None,
        Meta(description="Glob patterns of the training code, in place of the profile's."),
    ] = None
