"""The models in a repository: whether they are valid, and whether their nodes have kernels."""
