"""Read, compute, write: a module a command, with its settings and its result."""
