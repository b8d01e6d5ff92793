"""The page on which a reviewer answers, and what a report says of the answers."""
