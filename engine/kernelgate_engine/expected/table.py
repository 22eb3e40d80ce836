"""ONNX Runtime's kernel table, held against the kernels and schemas of the build that makes it."""

from collections import defaultdict
from functools import cached_property

from kernelgate_config.errors import Incomplete
from kernelgate_config.profiles import Flags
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
from kernelgate_engine.schemas.catalog import Catalog
from kernelgate_engine.snapshot import Snapshot

PATH = "docs/OperatorKernels.md"


class KernelTable:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        snapshot.tree.prefetch((PATH, *table_build.FLAG_FILES))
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
        if documented := providers_in(self.saved.text) | providers_in(self.saved.second_side):
            return documented
        asked = table_build.asked_providers(self._snapshot.tree)
        known = {kernel.provider for kernel in self._snapshot.manifest.kernels}
        return {provider for provider in known if any(is_provider(name, provider) for name in asked)}

    @cached_property
    def flags(self) -> Flags:
        return table_build.table_flags(self._snapshot.tree)

    def build(self, ops: frozenset[str] | None = None) -> Snapshot:
        """The tree as the table's build sees these operators, or all."""
        return with_flags(self._snapshot, self.flags, ops)

    def wanted(
        self, build: Snapshot, written: dict[Key, Block], ops: frozenset[str] | None = None
    ) -> dict[Key, Block]:
        """`written` settles only the parameters that the source does not tell."""
        kernels: defaultdict[Key, list[Kernel]] = defaultdict(list)
        for op in build.operators if ops is None else ops:
            for kernel in (each for each in build.operator(op).kernels if each.provider in self.providers):
                kernels[Key(kernel.provider, kernel.domain, op)].append(kernel)
        cells = {(key.domain, key.op): block.signatures for key, block in written.items()}
        return {
            key: block_of(found, _signatures(build.schemas, key, cells.get((key.domain, key.op))))
            for key, found in kernels.items()
        }

    def regenerated(self, build: Snapshot) -> bytes:
        written = parse_blocks(self.saved.second_side) | parse_blocks(self.saved.text)
        blocks = self.wanted(build, written)
        documented = {(key.domain, key.op) for key in written}
        for key, block in blocks.items():
            is_new = block.rows and (key.domain, key.op) not in documented
            if is_new and (doubt := build.schemas.doubt(key.domain, key.op)):
                raise Incomplete(
                    f"no file was written, since the parameters of {key.op} are not known: "
                    f"{doubt.path}:{doubt.line}: {doubt.reason}"
                )
        introduction = table_build.generated_introduction(self._snapshot.tree)
        if introduction is None:
            introduction = self.saved.text.partition(CONTENTS_HEADING)[0].partition(SECTION_HEADING)[0]
        return self.saved.saved_alike(table_text(introduction, blocks))


def _signatures(catalog: Catalog, key: Key, written: set[str] | None) -> set[str]:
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
