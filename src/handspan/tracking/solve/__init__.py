"""From evidence to tracks, using later frames as well as earlier ones. It never looks at an image.

`identity` decides, for a whole run, which body tracklets are the same person. `solver` then does the rest a block at
a time: `assignment` gives each hand an owner and a side, `hands`, `arm_ends` and `heads` fill in the rows, and
`confidence` says how far to trust them. `causal` does the same for live video. `parameters` lists every threshold.
"""
