"""What `embed`, `reembed`, `nearest` and `similarity` show."""
