"""The default finder: whole people are detected first, and each exists whether or not their body can be read.

A *survey* is one run of the person detector over an image or a part of it, with any second look at another scale.
"""
