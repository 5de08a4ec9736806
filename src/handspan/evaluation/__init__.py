"""How good a run is: against labels, a blind audit or another coder."""
