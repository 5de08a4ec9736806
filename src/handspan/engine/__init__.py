"""The calls that every interface shares."""
