"""What `mentions` prints, and its page."""
