"""What is kept on disk: run folders, saved models and work folders. Only `ownership` removes or replaces a file."""
