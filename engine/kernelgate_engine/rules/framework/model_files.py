"""What the rules about models share."""

from collections.abc import Iterable, Iterator

from kernelgate_engine.manifest.records import Place
from kernelgate_engine.report.records import Finding
from kernelgate_engine.report.wording import listed, quoted
from kernelgate_engine.rules.framework.rule import Rule
from kernelgate_engine.source.tree import REGULAR_MODES, Tree, Unreadable


def models_among(paths: Iterable[str], tree: Tree, endings: tuple[str, ...]) -> list[str]:
    """A link is passed over, since the file that it leads to is a model in its own right."""
    models = (path for path in paths if path.endswith(endings) and path in tree)
    return sorted(path for path in models if tree.entries[path].mode in REGULAR_MODES)


def unread_notes(rule: Rule, errors: list[Unreadable]) -> Iterator[Finding]:
    """One note for each reason."""
    for reason in dict.fromkeys(error.reason for error in errors):
        paths = [error.path for error in errors if error.reason == reason]
        message = f"Not checked: {listed(quoted(paths), limit=3)} ({reason})."
        yield rule.at(Place(paths[0], 1), message, key=reason, severity="note")
