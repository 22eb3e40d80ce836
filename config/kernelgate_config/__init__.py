"""Service settings, repository policy and the profiles of the runtimes."""
