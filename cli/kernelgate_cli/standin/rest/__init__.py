"""The stand-in's endpoints, one module for each part of GitHub. Importing a module adds its routes."""

from kernelgate_cli.standin.rest import (  # noqa: F401
    actions,
    app,
    checks,
    git_data,
    git_transport,
    graphql,
    issues,
    pulls,
    reviews,
)
from kernelgate_cli.standin.rest.endpoint import routes

__all__ = ["routes"]
