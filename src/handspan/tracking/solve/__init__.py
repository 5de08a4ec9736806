"""From evidence to tracks, using later frames as well as earlier ones. It never looks at an image."""
