"""What the last review of a pull request leaves for jobs and routers that fetch nothing."""

from kernelgate_bot.store import Store
from kernelgate_bot.store.records import Target
from kernelgate_config.policy import Policy


def policy_of(store: Store, target: Target) -> Policy | None:
    """The base branch's policy, as of the last review."""
    return store.pulls.state(target, "policy", Policy)


def remember_policy(store: Store, target: Target, policy: Policy) -> None:
    if policy_of(store, target) != policy:
        store.pulls.set_state(target, "policy", policy)


def base_of(store: Store, target: Target) -> str | None:
    """The latest commit of the base branch for which the last review is known to hold."""
    return store.pulls.state(target, "base", str)


def remember_base(store: Store, target: Target, commit: str) -> None:
    if base_of(store, target) != commit:
        store.pulls.set_state(target, "base", commit)
