"""Repository policy: `.github/kernelgate.yml` on the base branch."""

from typing import Annotated

from msgspec import Meta

from kernelgate_config.policy.commands import CommandPolicy
from kernelgate_config.policy.pull_requests import PullRequestPolicy
from kernelgate_config.policy.rules import Levels, Waivers
from kernelgate_config.policy.section import Section
from kernelgate_config.policy.smoke import SmokePolicy
from kernelgate_config.policy.training import TrainingPolicy


class Policy(Section, frozen=True):
    flags: Annotated[
        dict[str, bool | int], Meta(description="Build flags to switch on or off, or to give a number.")
    ] = {}
    rules: Levels = {}
    waivers: Waivers = ()
    pull_requests: PullRequestPolicy = PullRequestPolicy()
    commands: CommandPolicy = CommandPolicy()
    smoke: SmokePolicy = SmokePolicy()
    training: TrainingPolicy = TrainingPolicy()
