"""GitHub's API, as the App."""
