"""Celery tasks: mirrors, reviews, slash commands, publishing and recovery."""
