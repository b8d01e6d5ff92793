"""What `pmi` shows."""
