"""The text of the registration tables: where a row belongs, how to write it, and what is commented out."""

import re

from kernelgate_engine.manifest.records import Kernel, Listing
from kernelgate_engine.snapshot import Snapshot

_ROW = re.compile(r"KERNEL_CLASS_NAME\s*\(([\w\s,:]{1,400})\)\s*>")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_LONGEST_ROW_LINES = 4


class Tables:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._texts: dict[str, str] = {}
        self._commented: dict[str, set[str]] = {}
        self._listed: dict[tuple[str, str], list[Kernel]] = {}

    def neighbour(self, kernel: Kernel) -> Listing | None:
        """The row of the most similar kernel."""
        nearest = min(
            self._peers(kernel),
            key=lambda each: (
                each.training != kernel.training,
                each.op != kernel.op,
                abs(each.since - kernel.since),
                each.condition != kernel.condition,
            ),
            default=None,
        )
        return nearest.listings[0] if nearest else None

    def row_text(self, kernel: Kernel, neighbour: Listing) -> str:
        """With the neighbour's names for the provider and the domain. Empty if it is written another way."""
        lines = self._text(neighbour.path).split("\n")[neighbour.line - 1 :][:_LONGEST_ROW_LINES]
        row = _ROW.search("\n".join(lines))
        if row is None:
            return ""
        arguments = ", ".join([*_arguments(row)[:2], *_own_arguments(kernel)])
        kind = ("" if kernel.until is None else "VERSIONED_") + ("TYPED_" if kernel.type_token else "")
        return f"BuildKernelCreateInfo<ONNX_OPERATOR_{kind}KERNEL_CLASS_NAME({arguments})>,"

    def commented_row(self, kernel: Kernel) -> str | None:
        """The table that has the kernel's row in a comment."""
        name = "_".join(_own_arguments(kernel))
        paths = sorted({row.path for each in self._peers(kernel) for row in each.listings})
        return next((path for path in paths if name in self._commented_names(path)), None)

    def _peers(self, kernel: Kernel) -> list[Kernel]:
        key = kernel.provider, kernel.domain
        if key not in self._listed:
            manifest = self._snapshot.manifest
            registered = (*manifest.kernels, *manifest.inactive)
            self._listed[key] = [k for k in registered if k.listings and (k.provider, k.domain) == key]
        return self._listed[key]

    def _commented_names(self, path: str) -> set[str]:
        if path not in self._commented:
            comments = "".join(_COMMENT.findall(self._text(path))).replace("//", "")
            self._commented[path] = {"_".join(_arguments(row)[2:]) for row in _ROW.finditer(comments)}
        return self._commented[path]

    def _text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = self._snapshot.tree.text(path)
        return self._texts[path]


def _arguments(row: re.Match[str]) -> list[str]:
    return [argument.strip() for argument in row[1].split(",")]


def _own_arguments(kernel: Kernel) -> list[str]:
    return [str(each) for each in (kernel.since, kernel.until, kernel.type_token, kernel.op) if each]
