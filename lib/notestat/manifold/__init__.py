"""Re-embedding vectors: modified locally linear embedding, and the linear maps that it has to beat."""
