"""Frame-exact reading of videos and picture folders."""
