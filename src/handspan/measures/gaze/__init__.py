"""From gaze samples and tracks to what was looked at, when and for how long."""
