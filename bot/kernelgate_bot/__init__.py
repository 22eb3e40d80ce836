"""The web side: webhook, store, set-up pages, dashboard and metrics."""
