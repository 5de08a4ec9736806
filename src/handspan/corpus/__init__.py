"""A whole study: finding its recordings, sharing out the work, and joining the tables."""
