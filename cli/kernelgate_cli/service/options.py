"""The option of the commands that the Procfile runs."""

import click

distributed = click.option(
    "--distributed",
    is_flag=True,
    help="Share no disk with the other processes: refuse to start unless the environment names a database, "
    "a broker and the App's credentials.",
)
