"""What the App does on a pull request besides the check."""

from typing import Annotated

from msgspec import Meta

from kernelgate_config.policy.section import Section

Label = Annotated[str, Meta(min_length=1, max_length=50)]
Account = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][\w.-]*$")]


class Area(Section, frozen=True):
    """A part of the runtime. A pull request is in it if any path, provider or domain matches."""

    paths: Annotated[
        tuple[str, ...], Meta(description="Glob patterns of changed files, such as `orttraining/**`.")
    ] = ()
    providers: Annotated[
        tuple[str, ...],
        Meta(description="Providers of changed kernels, as `CUDA` or `CUDAExecutionProvider`."),
    ] = ()
    domains: Annotated[tuple[str, ...], Meta(description="Domains of changed kernels.")] = ()
    labels: Annotated[tuple[Label, ...], Meta(description="Labels to add.")] = ()
    reviewers: Annotated[
        tuple[Account, ...], Meta(description="Users to ask for a review, without `@`.")
    ] = ()
    teams: Annotated[tuple[Account, ...], Meta(description="Slugs of teams to ask for a review.")] = ()

    def __post_init__(self) -> None:
        if not (self.paths or self.providers or self.domains):
            raise ValueError("an area needs `paths`, `providers` or `domains`")
        if not (self.labels or self.reviewers or self.teams):
            raise ValueError("an area needs `labels`, `reviewers` or `teams`")


class PullRequestPolicy(Section, frozen=True):
    """What the App does on a pull request besides the check."""

    request_changes: Annotated[
        bool, Meta(description="Request changes while a finding blocks. If off, the review only comments.")
    ] = True
    max_inline_comments: Annotated[
        int,
        Meta(ge=0, le=50, description="The most inline comments open at once. The summary has the rest."),
    ] = 15
    status_labels: Annotated[
        bool, Meta(description="Keep one `pr-…` label that says whom the pull request waits for.")
    ] = False
    greeting: Annotated[
        bool, Meta(description="Greet each new pull request with its CI jobs and the commands.")
    ] = False
    dismiss_approvals: Annotated[
        bool, Meta(description="Dismiss an approval when the kernels have changed since it was given.")
    ] = False
    areas: Annotated[
        tuple[Area, ...], Meta(description="Labels and reviewers, by path, provider or domain.")
    ] = ()
