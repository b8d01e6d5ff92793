"""What `code` and `match` show."""
