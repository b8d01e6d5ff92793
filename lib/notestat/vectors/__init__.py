"""Word vectors: training them, and finding a term's."""
