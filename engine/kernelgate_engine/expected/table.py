"""ONNX Runtime's kernel table, held against the kernels and schemas of the build that makes it."""

from collections import defaultdict
from functools import cached_property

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
    signature,
    table_text,
)
from kernelgate_engine.manifest.records import Kernel
from kernelgate_engine.report.wording import is_provider
from kernelgate_engine.snapshot import Snapshot

PATH = "docs/OperatorKernels.md"


class KernelTable:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        snapshot.tree.prefetch((PATH, table_build.OPTIONS, table_build.DIRECTML))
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

    def wanted(self, written: dict[Key, Block], ops: frozenset[str] | None = None) -> dict[Key, Block]:
        """`written` settles only the parameters that the source does not tell."""
        kernels: defaultdict[Key, list[Kernel]] = defaultdict(list)
        for kernel in self.build.manifest.kernels:
            if kernel.provider in self.providers and (ops is None or kernel.op in ops):
                kernels[Key(kernel.provider, kernel.domain, kernel.op)].append(kernel)
        cells = {(key.domain, key.op): block.signatures for key, block in written.items()}
        return {
            key: block_of(found, self._signatures(key, cells.get((key.domain, key.op))))
            for key, found in kernels.items()
        }

    def _signatures(self, key: Key, written: set[str] | None) -> set[str]:
        catalog = self.build.schemas
        schemas = [each for each in catalog.versions(key.domain, key.op) if each.active]
        if written is not None and catalog.doubt(key.domain, key.op):
            return written
        if written is None or not catalog.pin.inferred:
            return set(map(signature, schemas))
        # A bare commit of ONNX may have any part of the opset that it was working on.
        newest = catalog.pin.opsets.get(key.domain, 0)
        certain = [each for each in schemas if each.place or each.since < newest] or schemas
        possible = map(signature, (*schemas, *catalog.after_pin(key.domain, key.op)))
        return set(map(signature, certain)) | written.intersection(possible)

    def regenerated(self) -> bytes:
        written = parse_blocks(self.saved.text)
        blocks = self.wanted(written)
        documented = {(key.domain, key.op) for key in written}
        for key, block in blocks.items():
            is_new = block.rows and (key.domain, key.op) not in documented
            if is_new and (doubt := self.build.schemas.doubt(key.domain, key.op)):
                raise Incomplete(
                    f"no file was written, for want of {key.op}'s parameters: {doubt.path}:{doubt.line}: {doubt.reason}"
                )
        introduction = table_build.generated_introduction(self._snapshot.tree)
        if introduction is None:
            introduction = self.saved.text.partition(CONTENTS_HEADING)[0].partition(SECTION_HEADING)[0]
        return self.saved.saved_alike(table_text(introduction, blocks))
