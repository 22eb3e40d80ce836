from pathlib import Path

import click

from kernelgate_cli import options, output


@click.command("init")
@options.repo
@options.output_format("text", "json")
def command(repo: Path, output_format: str) -> None:
    """Write a policy and the first expected files.

    The policy is .github/kernelgate.yml, with every setting at its default. One that exists is kept. The
    lock, under .kernelgate/, has a line for each kernel. From then on, a change must keep it current.
    """
    from kernelgate_cli.work_files import work_snapshot, write_files
    from kernelgate_engine.expected.update import first_files
    from kernelgate_engine.source.repository import Repository

    with Repository(repo) as repository:
        with output.progress("Reading the registrations"):
            files = first_files(work_snapshot(repository))
        write_files(repository, files, output_format)
    if output_format == "text":
        output.echo(
            "Commit these files. After a change to a kernel, run `kernelgate update`."
            if files
            else "The policy and the lock are already there, and up to date."
        )
