"""The kernels that a tree registers: one reader for each dialect."""
