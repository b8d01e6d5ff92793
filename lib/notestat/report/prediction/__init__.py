"""What `predict` and `score` show."""
