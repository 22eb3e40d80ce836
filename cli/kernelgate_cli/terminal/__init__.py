"""Manifests and reports as text for a person."""
