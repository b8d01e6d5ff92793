"""What every command has: settings, a run in a folder, and a result."""
