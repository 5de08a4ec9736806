"""What people say about the tracks: how an answer spreads, and what is worth asking next."""
