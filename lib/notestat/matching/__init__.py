"""Scoring how alike two sentences are."""
