"""Reviewing a sample of mentions: which are drawn, the sheet, and what the answers show."""
