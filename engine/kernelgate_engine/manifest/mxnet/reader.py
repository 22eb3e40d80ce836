"""The manifest of a tree of MXNet."""

from kernelgate_config.profiles import Flags, Profile
from kernelgate_engine.cache import Cache
from kernelgate_engine.cpp.survey import Job, survey
from kernelgate_engine.manifest.mxnet.files import WRAPPER_HINT, file_reader
from kernelgate_engine.manifest.mxnet.linking import link
from kernelgate_engine.manifest.mxnet.records import MACROS, FileRegistrations
from kernelgate_engine.manifest.records import Manifest
from kernelgate_engine.source.tree import Tree

_OPERATORS = Job(
    "mxnet", seeds=tuple(MACROS), hints=(WRAPPER_HINT,), shape=FileRegistrations, reader=file_reader
)


def read_mxnet(tree: Tree, profile: Profile, flags: Flags, cache: Cache) -> Manifest:
    """`flags` overrides the profile's."""
    found = survey(tree, profile, flags, cache, _OPERATORS)
    return link(found.results.values(), found.unread)
