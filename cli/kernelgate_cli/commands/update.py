from pathlib import Path

import click

from kernelgate_cli import options, output


@click.command("update")
@options.repo
@options.output_format("text", "json")
def command(repo: Path, output_format: str) -> None:
    """Rewrite the expected files in the work tree.

    These are ONNX Runtime's hash files, the lock and docs/OperatorKernels.md, as far as the tree has them.
    Line ends are kept, and conflict markers are mended. If a registration that belongs in one of them
    cannot be read, nothing is written.
    """
    from kernelgate_cli.work_files import work_snapshot, write_files
    from kernelgate_engine.expected.update import has_expected_files, regenerated
    from kernelgate_engine.source.repository import Repository

    with Repository(repo) as repository:
        with output.progress("Reading the registrations"):
            snapshot = work_snapshot(repository)
            files = regenerated(snapshot)
        write_files(repository, files, output_format)
    if not files and output_format == "text":
        is_kept = has_expected_files(snapshot.tree)
        output.echo(
            "The expected files are up to date."
            if is_kept
            else "This tree has no expected files. `kernelgate init` writes the first."
        )
