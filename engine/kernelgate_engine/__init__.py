"""The review as a plain library. It knows nothing of GitHub, Flask or Celery."""

IDLE_THREAD = "idle"
"""The name for a thread that holds no lock, so that the reader may fork beside it."""
