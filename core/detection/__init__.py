"""Step 1: find people, and a few candidate positions in 3D for each of their joints.

The trunk, a convolutional network, gives heatmaps from which people are proposed. The crop network takes a
second look at each proposal. The judge, a small transformer, then weighs the candidates that both offer.
"""
