"""The default finder: whole people are detected first, and each exists whether or not their body can be read."""
