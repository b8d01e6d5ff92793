"""Diagnosis codes, and the cohort that they define."""
