"""One tree under one policy, and what can be read from it, each part when it is first needed."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING

from kernelgate_config.errors import KernelgateError
from kernelgate_config.policy import Policy
from kernelgate_config.profiles import Flags, Profile
from kernelgate_engine.cache import Cache
from kernelgate_engine.manifest.records import Kernel, Manifest, Place, Unread
from kernelgate_engine.manifest.registrations import Operator, Registrations
from kernelgate_engine.policy import read_policy
from kernelgate_engine.source.repository import Repository
from kernelgate_engine.source.tree import Tree

if TYPE_CHECKING:
    from kernelgate_engine.schemas.catalog import Catalog


class Snapshot:
    def __init__(self, tree: Tree, policy: Policy, cache: Cache, profile: Profile | None = None) -> None:
        self.tree = tree
        self.policy = policy
        self.cache = cache
        self._profile = profile
        self._has_provider: dict[str, bool] = {}
        self._constrained: dict[str, defaultdict[Place, list[Kernel]]] = {}

    @classmethod
    def of(cls, repository: Repository, revision: str | None, cache: Cache) -> Snapshot:
        """A revision or, for None, the work tree, under its own policy."""
        revision = "HEAD" if revision is None and repository.is_bare else revision
        revision = revision if revision is None else repository.commit(revision)
        repository.start_listing(revision)
        import_module("kernelgate_engine.manifest.reader")  # This takes as long as git does.
        tree = repository.tree(revision)
        return cls(tree, read_policy(tree), cache)

    @cached_property
    def profile(self) -> Profile:
        from kernelgate_engine.manifest.reader import detect_profile

        return self._profile or detect_profile(self.tree)

    @cached_property
    def flags(self) -> Flags:
        return {name: None if value is False else int(value) for name, value in self.policy.flags.items()}

    @cached_property
    def registrations(self) -> Registrations:
        return self.registrations_of(())

    def registrations_of(self, providers: Sequence[str]) -> Registrations:
        """Given any, those of other providers may be incomplete."""
        from kernelgate_engine.manifest.reader import read_registrations

        return read_registrations(self.tree, self.profile, self.flags, self.cache, providers)

    @property
    def manifest(self) -> Manifest:
        """All of the registrations, joined. A review asks only for the operators that it needs."""
        return self.registrations.manifest

    @property
    def unread(self) -> tuple[Unread, ...]:
        return self.registrations.unread

    @cached_property
    def schemas(self) -> Catalog:
        from kernelgate_engine.schemas.catalog import read_schemas

        return read_schemas(self.tree, self.profile, self.flags, self.registrations, self.cache)

    @cached_property
    def operators(self) -> dict[str, Operator]:
        return dict(self.registrations.each_operator())

    def operator(self, op: str) -> Operator:
        return self.registrations.operator(op)

    @cached_property
    def providers(self) -> set[str]:
        return {kernel.provider for operator in self.operators.values() for kernel in operator.registered}

    def has_provider(self, name: str) -> bool:
        if name not in self._has_provider:
            kernels = self.registrations.kernels_mentioning(name)
            self._has_provider[name] = any(kernel.provider == name for kernel in kernels)
        return self._has_provider[name]

    def kernels_constrained_at(self, place: Place) -> list[Kernel]:
        if place.path not in self._constrained:
            found = self._constrained[place.path] = defaultdict(list)
            for kernel in self.registrations.kernels_mentioning(place.path):
                for constraint in kernel.constraints:
                    found[constraint.place].append(kernel)
        return self._constrained[place.path][place]

    @property
    def is_empty(self) -> bool:
        return not any(self.registrations.each_operator())

    def require_kernels(self) -> None:
        if self.is_empty and not self.unread:
            raise KernelgateError(
                f"found no kernel registrations under {', '.join(self.profile.source_roots)}; "
                "name a clone of ONNX Runtime or MXNet with --repo"
            )

    def may_hide(self, provider: str, op: str) -> bool:
        """Something unread may register or list this operator, so its absence proves nothing."""
        return any(self.may_register(unread, provider, op) for unread in self.unread)

    def may_register(self, unread: Unread, provider: str, op: str) -> bool:
        if unread.op not in ("", op):
            return False
        if unread.provider:
            return unread.provider == provider
        # Otherwise one unread file would switch the rules off for every provider.
        folder = posixpath.dirname(unread.path)
        while folder and folder not in self._providers_under:
            folder = posixpath.dirname(folder)
        neighbours = self._providers_under.get(folder, set())
        return provider in neighbours or provider not in self._providers_under.get("", ())

    @cached_property
    def _providers_under(self) -> dict[str, set[str]]:
        """By folder, the providers that have a kernel or a table anywhere below it."""
        manifest = self.manifest
        kernels = (*manifest.kernels, *manifest.inactive, *manifest.unlisted)
        files = {(kernel.path, kernel.provider) for kernel in kernels}
        files |= {(row.path, kernel.provider) for kernel in kernels for row in kernel.listings}
        files |= {(row.listing.path, row.provider) for row in manifest.undefined}
        providers: defaultdict[str, set[str]] = defaultdict(set)
        for path, provider in files:
            while path:
                path = posixpath.dirname(path)
                providers[path].add(provider)
        return dict(providers)
