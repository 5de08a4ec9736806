"""What people say about the tracks: how an answer propagates, and what is worth asking next."""
