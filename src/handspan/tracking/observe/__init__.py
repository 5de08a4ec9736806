"""One pass over the images, turning them into evidence.

A *segment* is a few consecutive images of one shot, and an `index` is an image's place in it. A *reading* is what a
network makes of one body or hand on one image; optical flow *propagates* it to the images between readings. A
*tracklet* is a body or hand followed without a break. Which person it is, is left to `solve`.
"""
