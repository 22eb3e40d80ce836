"""ONNX Runtime's kernel table, held against the kernels and schemas of the build that makes it."""

from collections import defaultdict
from functools import cached_property

from msgspec.structs import replace

from kernelgate_config.errors import Incomplete
from kernelgate_engine.expected import table_build
from kernelgate_engine.expected.builds import with_flags
from kernelgate_engine.expected.saved_text import Damage, read_saved
from kernelgate_engine.expected.table_text import (
    CONTENTS_HEADING,
    SECTION_HEADING,
    Block,
    Key,
    block_of,
    parse_blocks,
    providers_in,
    table_text,
)
from kernelgate_engine.manifest.records import Kernel
from kernelgate_engine.report.wording import is_provider
from kernelgate_engine.snapshot import Snapshot

PATH = "docs/OperatorKernels.md"


class KernelTable:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.saved = read_saved(snapshot.tree, PATH)

    @property
    def has_old_form(self) -> bool:
        """Before 2021-06 the table was made now and then by hand, and nothing checked it."""
        return SECTION_HEADING in self.saved.text and '<a name="' not in self.saved.text

    @property
    def damage(self) -> Damage | None:
        is_table = SECTION_HEADING in self.saved.text
        return self.saved.damage or (None if is_table else Damage(1, "holds no table of kernels"))

    @cached_property
    def providers(self) -> set[str]:
        if documented := providers_in(self.saved.text):
            return documented
        asked = table_build.asked_providers(self._snapshot.tree)
        known = {kernel.provider for kernel in self._snapshot.manifest.kernels}
        return {provider for provider in known if any(is_provider(name, provider) for name in asked)}

    @cached_property
    def build(self) -> Snapshot:
        return with_flags(self._snapshot, table_build.table_flags(self._snapshot.tree))

    def written(self, ops: frozenset[str] | None = None) -> dict[Key, Block]:
        return parse_blocks(self.saved.text, ops)

    def wanted(self, ops: frozenset[str] | None = None) -> dict[Key, Block]:
        kernels: defaultdict[Key, list[Kernel]] = defaultdict(list)
        for kernel in self.build.manifest.kernels:
            if kernel.provider in self.providers and (ops is None or kernel.op in ops):
                kernels[Key(kernel.provider, kernel.domain, kernel.op)].append(kernel)
        return {
            key: block_of(
                found, (each for each in self.build.schemas.versions(key.domain, key.op) if each.active)
            )
            for key, found in kernels.items()
        }

    def regenerated(self) -> bytes:
        blocks = self.wanted()
        cells = {(key.domain, key.op): block.parameters for key, block in self.written().items()}
        for key, block in blocks.items():
            if doubt := self.build.schemas.doubt(key.domain, key.op):
                if (key.domain, key.op) in cells:
                    blocks[key] = replace(block, parameters=cells[key.domain, key.op])
                elif block.rows:
                    raise Incomplete(f"{doubt.path}:{doubt.line}: no parameters for {key.op}: {doubt.reason}")
        introduction = table_build.generated_introduction(self._snapshot.tree)
        if introduction is None:
            introduction = self.saved.text.partition(CONTENTS_HEADING)[0].partition(SECTION_HEADING)[0]
        return self.saved.saved_alike(table_text(introduction, blocks))
