"""Users' files and DataFrames, brought to our schemas."""
