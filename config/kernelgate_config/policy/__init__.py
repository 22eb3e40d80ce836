"""Repository policy: `.github/kernelgate.yml` on the base branch."""

from typing import Annotated

from msgspec import Meta

from kernelgate_config.policy.section import Section


class Policy(Section, frozen=True):
    flags: Annotated[
        dict[str, bool | int], Meta(description="Build flags to switch on or off, or to give a number.")
    ] = {}
