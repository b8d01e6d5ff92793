"""The distributed stages: thin wrappers around the kernels."""
