"""What people read: summaries and progress."""
