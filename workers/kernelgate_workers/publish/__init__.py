"""What a pull request shows: compute it, read what is there, and write the difference."""
