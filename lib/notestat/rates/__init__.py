"""Rates of mentions by group, crude and adjusted, with errors clustered by patient and author. Maths on arrays."""
