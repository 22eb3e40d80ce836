"""What slash commands may do."""

from typing import Annotated

from msgspec import Meta

from kernelgate_config.policy.section import Section


class JenkinsJob(Section, frozen=True):
    """A job that `run ci` may start. `{number}` stands for the pull request's number."""

    name: Annotated[str, Meta(min_length=1, description="What people call it in `run ci`.")]
    path: Annotated[
        str,
        Meta(description="Its full name in Jenkins, folders included: `validation/unix-cpu/PR-{number}`."),
    ]
    parameters: Annotated[
        dict[str, str],
        Meta(description="Values for its build parameters, in which `{sha}` is the head commit."),
    ] = {}

    def __post_init__(self) -> None:
        if any(part in ("", ".", "..") for part in self.path.split("/")):
            raise ValueError("`path` must be a job's full name, such as `folder/job`, and not a URL")

    def path_for(self, number: int) -> str:
        return self.path.replace("{number}", str(number))

    def parameters_for(self, number: int, sha: str) -> dict[str, str]:
        return {
            name: value.replace("{number}", str(number)).replace("{sha}", sha)
            for name, value in self.parameters.items()
        }


class CommandPolicy(Section, frozen=True):
    """What slash commands may do."""

    authors_accept: Annotated[
        bool, Meta(description="Let a writer `accept` the findings of their own pull request.")
    ] = False
    jenkins_jobs: Annotated[
        tuple[JenkinsJob, ...], Meta(description="The Jenkins jobs that `run ci` may start.")
    ] = ()
