"""Each changed Python file compiles, also where no probe imports it."""

from collections.abc import Iterable
from pathlib import Path
from types import ModuleType

from kernelgate_engine.smoke.training.guest.expect import Wrong
from kernelgate_engine.smoke.training.guest.probe import Bench, NotApplicable, Probe, Probes


def source_probes(package: ModuleType, sources: Iterable[str]) -> list[Probe]:
    """`sources` start with the package's name."""
    root = Path(str(package.__file__)).parents[1]

    def compiles(_: Bench, source: str) -> None:
        if not (root / source).exists():
            raise NotApplicable("there is no such file")
        try:
            compile((root / source).read_bytes(), source, "exec", dont_inherit=True)
        except SyntaxError as error:
            raise Wrong(f"line {error.lineno}: {error.msg}") from None

    return [Probes("syntax").of(source, compiles, source) for source in sources]
