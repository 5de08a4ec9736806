"""What users look at: summaries, plots, the report and the overlay video."""
