"""Steps 1 and 2 of the default pipeline.

A convolutional trunk gives a map for each joint and, at each neck, a sketch of that person. A small
transformer, the judge, weighs a few places for each of a sketch's joints and sets them in 3D. Pictorial
structures then choose among those places.
"""
