"""What is worked out from a run: its tables, tiers and kinds of answer, one folder for each measure."""
