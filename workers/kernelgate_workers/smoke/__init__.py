"""The graph and training checks of a pull request, each a check run of its own."""
