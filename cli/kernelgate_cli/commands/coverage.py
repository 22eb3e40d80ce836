from pathlib import Path

import click

from kernelgate_cli import options, output
from kernelgate_config.errors import KernelgateError


@click.command("coverage")
@click.argument("model", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@options.repo
@options.revision
@click.option(
    "--provider",
    default="CPU",
    metavar="NAME",
    help="The provider, as CUDA or CUDAExecutionProvider. Default: CPU.",
)
@options.output_format("text", "json")
@click.pass_context
def command(
    context: click.Context, model: Path, repo: Path, rev: str | None, provider: str, output_format: str
) -> None:
    """Say which nodes of a model have no kernel, and why.

    MODEL is an .onnx or .ort file. Its nodes are looked up as they are saved, with those of subgraphs and
    functions; what the optimiser would fuse or fold is not foreseen. No runtime is started.
    """
    from kernelgate_cli.terminal.coverage import coverage_text
    from kernelgate_config.profiles import ONNX_RUNTIME
    from kernelgate_engine.cache import Cache
    from kernelgate_engine.models.coverage import coverage
    from kernelgate_engine.report.records import EXIT_STATUS
    from kernelgate_engine.snapshot import Snapshot
    from kernelgate_engine.source.repository import Repository

    with output.progress("Reading the registrations"), Repository(repo) as repository:
        snapshot = Snapshot.of(repository, rev, Cache.default())
        snapshot.require_kernels()
        if snapshot.profile.dialect != ONNX_RUNTIME.dialect:
            raise KernelgateError("coverage looks up ONNX models, so it needs a clone of ONNX Runtime")
        result = coverage(model, snapshot, options.provider_among(snapshot.providers, provider))
    if output_format == "json":
        output.print_json(result)
    else:
        output.echo(coverage_text(result))
    context.exit(EXIT_STATUS[result.verdict])
