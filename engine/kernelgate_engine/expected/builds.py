"""The same tree under other build flags."""

from msgspec.structs import replace

from kernelgate_config.errors import KernelgateError
from kernelgate_config.policy import Policy
from kernelgate_config.profiles import Flags
from kernelgate_engine.policy import read_policy
from kernelgate_engine.snapshot import Snapshot


def with_flags(snapshot: Snapshot, flags: Flags) -> Snapshot:
    in_force = {**snapshot.profile.flags, **snapshot.flags}
    differing = {name: value for name, value in flags.items() if in_force.get(name) != value}
    overrides = {name: False if value is None else value for name, value in differing.items()}
    return _under(snapshot, replace(snapshot.policy, flags=snapshot.policy.flags | overrides))


def with_own_flags(snapshot: Snapshot) -> Snapshot:
    """A review runs under the base's policy, but `update` wrote the expected files under the tree's own."""
    try:
        own = read_policy(snapshot.tree)
    except KernelgateError:
        return snapshot
    return _under(snapshot, replace(snapshot.policy, flags=own.flags))


def _under(snapshot: Snapshot, policy: Policy) -> Snapshot:
    if policy == snapshot.policy:
        return snapshot
    return Snapshot(snapshot.tree, policy, snapshot.cache, snapshot.profile)
