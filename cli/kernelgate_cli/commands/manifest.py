from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from kernelgate_cli import options, output

if TYPE_CHECKING:
    from kernelgate_engine.manifest.records import Manifest


@click.command("manifest")
@options.repo
@options.revision
@click.option(
    "--provider",
    "providers",
    multiple=True,
    metavar="NAME",
    help="Only this provider, as CUDA or CUDAExecutionProvider. May be repeated.",
)
@click.option("--op", metavar="NAME", help="Only this operator.")
@options.output_format("text", "json")
def command(
    repo: Path, rev: str | None, providers: tuple[str, ...], op: str | None, output_format: str
) -> None:
    """List the kernels of one revision.

    These are the kernels that a full build registers. Those behind a build flag that is off or unknown
    are marked inactive, and what could not be read is listed last.
    """
    from kernelgate_engine.cache import Cache
    from kernelgate_engine.snapshot import Snapshot
    from kernelgate_engine.source.repository import Repository

    with output.progress("Reading the registrations"), Repository(repo) as repository:
        snapshot = Snapshot.of(repository, rev, Cache.default())
        read = snapshot.registrations_of(providers).manifest
        if not read.kernels:
            snapshot.require_kernels()
            read = snapshot.manifest
    manifest = _selection(read, providers, op)
    if output_format == "json":
        from kernelgate_engine.report.json_form import manifest_json

        output.print_document(manifest_json(manifest))
    else:
        from kernelgate_cli.terminal.manifest import manifest_text

        output.echo(manifest_text(manifest))


def _selection(manifest: Manifest, provider_names: tuple[str, ...], op: str | None) -> Manifest:
    from kernelgate_engine.manifest.records import Manifest
    from kernelgate_engine.report.wording import closest, is_op

    registered = (*manifest.kernels, *manifest.inactive)
    known = {kernel.provider for kernel in registered} | {u.provider for u in manifest.unread if u.provider}
    chosen = {options.provider_among(known, name) for name in provider_names} or known
    named = {(k.domain, k.op) for k in registered if op is None or is_op(op, k.domain, k.op)}
    if op is not None and not named and (likely := closest(op, {kernel.op for kernel in registered})):
        output.echo(output.safe(f"No kernel is named {op}. Did you mean {likely}?"), err=True)

    return Manifest(
        kernels=tuple(k for k in manifest.kernels if k.provider in chosen and (k.domain, k.op) in named),
        inactive=tuple(k for k in manifest.inactive if k.provider in chosen and (k.domain, k.op) in named),
        unread=tuple(
            each
            for each in manifest.unread
            if each.provider in ("", *chosen) and (op is None or each.op in ("", op.rpartition(".")[2]))
        ),
    )
