"""Whether one group uses a word more than another: a score test, and the ratio of their rates with its interval."""
