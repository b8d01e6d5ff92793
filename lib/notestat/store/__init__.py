"""What is kept on disk: stages and run folders."""
