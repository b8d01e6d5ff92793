"""Measures of how well something was predicted, each with its interval."""
