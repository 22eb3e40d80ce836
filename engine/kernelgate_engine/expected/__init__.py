"""Files that record the kernels: hash files, the lock and the kernel table."""
