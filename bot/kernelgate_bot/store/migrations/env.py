"""Alembic runs this on the connection that `Store.migrate` gives it, inside that one transaction."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
