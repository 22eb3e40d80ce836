"""The jobs that review a pull request or a merge group."""
