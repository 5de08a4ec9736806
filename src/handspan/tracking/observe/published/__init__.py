"""The two published methods, which find hands by colour and use no hand or body network."""
