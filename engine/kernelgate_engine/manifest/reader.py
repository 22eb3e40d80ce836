"""The manifest of a tree, whichever its dialect."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from kernelgate_config.errors import KernelgateError
from kernelgate_config.profiles import MXNET, PROFILES, Flags, Profile
from kernelgate_engine.cache import Cache
from kernelgate_engine.cpp.survey import Job, survey
from kernelgate_engine.manifest import files, hash_references, macros
from kernelgate_engine.manifest.linking import link
from kernelgate_engine.manifest.narrowing import of_other_providers
from kernelgate_engine.manifest.parts import PackedFile
from kernelgate_engine.manifest.registrations import Registrations
from kernelgate_engine.source.tree import Tree

_KERNELS = Job(
    "kernels",
    seeds=(macros.SEED,),
    hints=("KERNEL", "KernelRegistry", "KernelDefBuilder", "IMLOperatorRegistry", hash_references.HINT),
    shape=PackedFile,
    reader=files.file_reader,
)


def detect_profile(tree: Tree) -> Profile:
    for profile in PROFILES:
        if tree.paths(profile.markers):
            return profile
    raise KernelgateError(
        "found no kernel registrations, since this is not a tree of ONNX Runtime or MXNet; "
        "name a clone of one with --repo"
    )


def read_registrations(
    tree: Tree, profile: Profile, flags: Flags, cache: Cache, providers: Sequence[str] = ()
) -> Registrations:
    """`flags` overrides the profile's. Given `providers`, the others may be incomplete."""
    if profile.dialect == MXNET.dialect:
        from kernelgate_engine.manifest.mxnet.reader import read_mxnet

        return Registrations.of(read_mxnet(tree, profile, flags, cache))
    job = replace(_KERNELS, dispensable=partial(of_other_providers, providers)) if providers else _KERNELS
    found = survey(tree, profile, flags, cache, job)
    return link(found.results, found.unread, profile, cache.in_memory("linked operators"))
