"""Pair counts by patient, and all that is estimated from them."""
