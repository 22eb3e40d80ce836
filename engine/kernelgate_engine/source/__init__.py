"""Files at a revision."""
