"""Proposing other ways in which notes write a concept. Vectors find the candidates, and the text decides."""
