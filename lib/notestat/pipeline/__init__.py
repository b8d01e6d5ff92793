"""The steps that commands share, from a user's notes to estimates and scores."""
