"""The files that a manifest of some providers can do without."""

import re
from collections import defaultdict
from collections.abc import Sequence, Set

from kernelgate_engine.cpp.program import INCLUDED, Program
from kernelgate_engine.cpp.sites import covering, leading_to, macro_words
from kernelgate_engine.manifest import directml
from kernelgate_engine.report.wording import is_provider

_SUFFIX = "ExecutionProvider"
_CONSTANT = re.compile(rf'(\w{{1,64}}) = "(\w+{_SUFFIX})"')


def of_other_providers(wanted: Sequence[str], program: Program, paths: Set[str]) -> set[str]:
    """Those that name another provider, and neither a wanted one nor a macro that does."""
    headers = program.mentioning(
        (path for path in program.sources if path.endswith(INCLUDED)), f'{_SUFFIX}";'
    )
    providers = dict(pair for path in headers for pair in _CONSTANT.findall(program.text(path)))
    providers[directml.ROW_TYPE] = directml.PROVIDER
    named = [{constant for constant, name in providers.items() if is_provider(each, name)} for each in wanted]
    if not all(named):
        return set()
    ours = set().union(*named)
    ours |= {providers[each] for each in ours} | {program.profile.generated_providers.get(c, c) for c in ours}
    bodies: defaultdict[str, set[str]] = defaultdict(set)
    for path in set().union(*program.wrappers.values()):
        for name, used in macro_words(program.file(path)).items():
            bodies[name] |= used
    ours |= leading_to(ours, bodies)
    rest = paths - set(program.mentioning(paths, *covering(ours, ())))
    naming_any = program.mentioning(rest, _SUFFIX, directml.ROW_TYPE)
    return set(program.mentioning(naming_any, *providers.keys() - ours))
