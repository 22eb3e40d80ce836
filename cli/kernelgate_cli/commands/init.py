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
    from kernelgate_cli.work_files import as_on_disk, write_files
    from kernelgate_engine.cache import Cache
    from kernelgate_engine.expected.update import first_files
    from kernelgate_engine.snapshot import Snapshot
    from kernelgate_engine.source.repository import Repository

    with output.progress("Reading the registrations"), Repository(repo) as repository:
        folder = repository.work_folder
        files = first_files(as_on_disk(Snapshot.of(repository, None, Cache.default()), folder))
        ignored = repository.git.check_ignore("--", *files, with_exceptions=False) if files else ""
    write_files(folder, files, output_format)
    if ignored:
        output.echo("git ignores some of these files. Add them with `git add --force`.", err=True)
    if output_format == "text":
        output.echo(
            "Commit these files. After a change to a kernel, run `kernelgate update`."
            if files
            else "The policy and the lock are already there, and up to date."
        )
