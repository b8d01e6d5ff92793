"""Assigning diagnosis codes to records: the labels, the linear baseline, and the saved model."""
