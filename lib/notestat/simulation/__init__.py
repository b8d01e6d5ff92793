"""Synthetic patients and their notes."""
