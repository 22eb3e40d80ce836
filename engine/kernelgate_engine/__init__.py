"""The review as a plain library. It knows nothing of GitHub, Flask or Celery."""
