"""Eye trackers' folders and exports: scene video, frame times, gaze and lens."""
