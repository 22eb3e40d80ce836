"""The result of a review, and its renderings."""
