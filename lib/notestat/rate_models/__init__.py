"""Rates of mentions by group, crude and adjusted, with errors clustered by patient and author. Maths on arrays.

A package named `rates` would take the place of the function `notestat.rates`.
"""
