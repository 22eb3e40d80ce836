"""One module for each family of rewrites. Each is found by a scan of this folder."""
