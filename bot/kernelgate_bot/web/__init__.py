"""The Flask app: the webhook, health, metrics, set-up and the dashboard."""
