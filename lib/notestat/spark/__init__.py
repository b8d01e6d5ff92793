"""All that touches Spark: finding a session, moving data, and the distributed stages."""
