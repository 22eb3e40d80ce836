"""The same tree under other build flags."""

from msgspec.structs import replace

from kernelgate_config.errors import KernelgateError
from kernelgate_config.policy import Policy
from kernelgate_config.profiles import Flags
from kernelgate_engine.policy import read_policy
from kernelgate_engine.snapshot import Snapshot


def with_flags(snapshot: Snapshot, flags: Flags, ops: frozenset[str] | None = None) -> Snapshot:
    """Good for these operators, or for all. A second reading would double the time of a small review."""
    in_force = {**snapshot.profile.flags, **snapshot.flags}
    differing = {name: value for name, value in flags.items() if in_force.get(name) != value}
    if ops is not None and not any(_may_depend_on(snapshot, op, list(differing)) for op in ops):
        return snapshot
    overrides = {name: False if value is None else value for name, value in differing.items()}
    return _under(snapshot, replace(snapshot.policy, flags=snapshot.policy.flags | overrides))


def with_own_flags(snapshot: Snapshot) -> Snapshot:
    """A review runs under the base's policy, but `update` wrote the expected files under the tree's own."""
    try:
        own = read_policy(snapshot.tree)
    except KernelgateError:
        return snapshot
    return _under(snapshot, replace(snapshot.policy, flags=own.flags))


def _may_depend_on(snapshot: Snapshot, op: str, flags: list[str]) -> bool:
    """It is training's, or a flag is named in its kernels' conditions or in a file that defines it."""
    kernels, catalog = snapshot.operator(op).registered, snapshot.schemas
    schemas = [
        each for domain in {kernel.domain for kernel in kernels} for each in catalog.versions(domain, op)
    ]
    paths = {kernel.path for kernel in kernels} | {each.place.path for each in schemas if each.place}
    paths |= {each.place.path for kernel in kernels for each in kernel.constraints}
    if any(path.startswith(snapshot.profile.training_roots) for path in paths):
        return True
    texts = [kernel.condition.encode() for kernel in kernels]
    texts += [content for _, content in snapshot.tree.read_each(sorted(paths)) if isinstance(content, bytes)]
    return any(flag.encode() in text for flag in flags for text in texts)


def _under(snapshot: Snapshot, policy: Policy) -> Snapshot:
    if policy == snapshot.policy:
        return snapshot
    return Snapshot(snapshot.tree, policy, snapshot.cache, snapshot.profile)
