import click

from kernelgate_cli import options
from kernelgate_cli.service import listing


@click.command("installations")
@options.output_format("text", "json")
def command(output_format: str) -> None:
    """List where the App is installed, and who is served."""
    from kernelgate_cli.service.access import admin_access
    from kernelgate_config.app_manifest import missing_permissions
    from kernelgate_workers.queue.accounts import installations, is_allowed

    with admin_access() as (settings, store):
        paused = store.leases.paused()
        records = [
            {
                "id": each.id,
                "account": each.login,
                "repositories": each.repository_selection,
                "allowed": is_allowed(settings, each.login),
                "suspended": each.suspended_at is not None,
                "rate_limited_until": listing.timestamp(paused[each.id]) if each.id in paused else None,
                "missing_permissions": missing_permissions(each.permissions),
            }
            for each in installations(settings)
        ]
    listing.print_records("installations", records, output_format)
