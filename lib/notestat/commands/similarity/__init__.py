"""`notestat similarity`."""

from notestat.commands.similarity.command import SimilarityResult, similarity

__all__ = ["SimilarityResult", "similarity"]
