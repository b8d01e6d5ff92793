"""What people read: summaries, pages, figures and progress."""
