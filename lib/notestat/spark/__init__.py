"""The distributed stages: thin wrappers that move Arrow batches to the kernels."""
