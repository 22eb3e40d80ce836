"""Making commits without a work tree: worked out in a mirror, written through GitHub's API."""
