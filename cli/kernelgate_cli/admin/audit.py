import click

from kernelgate_cli import options
from kernelgate_cli.service import listing


@click.command("audit")
@click.argument("repository", metavar="[OWNER/REPO]", required=False)
@click.argument("number", type=click.IntRange(1, 2**31), required=False)
@click.option("--user", help="Only what this person did.")
@listing.show_all
@options.output_format("text", "json")
def command(
    repository: str | None, number: int | None, user: str | None, show_all: bool, output_format: str
) -> None:
    """List who accepted or triggered what, newest first."""
    from kernelgate_cli.service.access import admin_access

    with admin_access() as (_, store):

        def newest(limit: int | None) -> list[listing.Record]:
            return [
                {
                    "time": listing.timestamp(entry.created_at),
                    "repository": entry.target.repository,
                    "number": entry.target.number,
                    "user": entry.actor,
                    "action": entry.action,
                    "detail": entry.detail,
                }
                for entry in store.audit.listed(repository, number, user, limit)
            ]

        listing.print_page("entries", newest, output_format, show_all)
