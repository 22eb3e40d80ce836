from collections.abc import Set
from urllib.parse import quote

from kernelgate_workers.github.client import Client, optional
from kernelgate_workers.github.records import Pull


def change_labels(github: Client, pull: Pull, add: Set[str], remove: Set[str]) -> None:
    """One by one, since setting the whole list would undo what a person changes meanwhile."""
    path = f"/issues/{pull.number}/labels"
    present = {label.name.casefold() for label in pull.labels}
    if missing := sorted(name for name in add if name.casefold() not in present):
        with optional("to add labels"):
            github.send("POST", path, {"labels": missing})
    for name in sorted(remove):
        if name.casefold() in present:
            with optional("to remove a label"):
                github.send("DELETE", f"{path}/{quote(name, safe='')}")
