"""The questions and answers of a run, on which every measure has a say."""
