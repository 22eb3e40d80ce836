"""Slash commands. Each module here but `routing` is one, and defines `command`."""
