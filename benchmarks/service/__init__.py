"""The service under load and under faults, on the embedded default and on Postgres with Redis."""
