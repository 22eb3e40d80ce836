"""Whether the build runs a function that holds a table, from the calls that lead to it."""

from collections import defaultdict
from collections.abc import Mapping

from kernelgate_engine.cpp.conditions import both
from kernelgate_engine.cpp.program import shared_folders
from kernelgate_engine.manifest.parts import Call, PackedFile
from kernelgate_engine.manifest.records import Registrar

Reach = tuple[bool, str]
"""Whether it is run, and on what condition."""

ALWAYS: Reach = (True, "")


class CallGraph:
    def __init__(self, files: Mapping[str, PackedFile]) -> None:
        self._calls: defaultdict[str, list[tuple[str, Call]]] = defaultdict(list)
        self._homes: defaultdict[str, set[str]] = defaultdict(set)
        self._reach: dict[tuple[str, str], Reach] = {}
        for path, parts in files.items():
            for call in parts.calls:
                self._calls[call.callee].append((path, call))
                self._homes[call.caller].add(path)
            for owner in parts.owners:
                self._homes[owner].add(path)

    def reach(self, path: str, function: str) -> Reach:
        """One with no call in sight is taken as called, as by a provider's factory."""
        if (path, function) not in self._reach:
            self._reach[path, function] = ALWAYS  # Stands if the function calls itself.
            ways = []
            for caller_path, call in self._calls.get(function, ()):
                if self._means(caller_path, function, path):
                    active, condition = self.reach(caller_path, call.caller)
                    ways.append((active and call.active, both(condition, call.condition)))
            self._reach[path, function] = min(ways, key=lambda way: (not way[0], len(way[1])), default=ALWAYS)
        return self._reach[path, function]

    def registrars(self, files: Mapping[str, PackedFile]) -> tuple[Registrar, ...]:
        found = dict.fromkeys((path, owner) for path, parts in files.items() for owner in parts.owners)
        pending, registrars = list(found), []
        for path, function in pending:
            callers = [
                (caller_path, call.caller)
                for caller_path, call in self._calls.get(function, ())
                if self._means(caller_path, function, path)
            ]
            registrars.append(Registrar(path, function, bool(callers)))
            pending += [caller for caller in dict.fromkeys(callers) if caller not in found]
            found |= dict.fromkeys(callers)
        return tuple(registrars)

    def _means(self, caller_path: str, function: str, path: str) -> bool:
        """Several files may each have a function of one name. A call means the nearest."""
        homes = self._homes[function]
        if caller_path in homes:
            return caller_path == path
        return shared_folders(caller_path, path) == max(shared_folders(caller_path, home) for home in homes)
