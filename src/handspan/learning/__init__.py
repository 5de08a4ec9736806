"""Learning what some people's hands look like from answers, and reading the doubtful frames with that."""
