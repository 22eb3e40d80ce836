"""The generator of the built-in suite."""
