"""The queue: the database holds the jobs, and Celery wakes the processes that run them."""
