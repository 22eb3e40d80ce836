"""Checks that run on a real runtime, in a sandbox."""
