"""What each kind of table holds, and how it is checked."""
