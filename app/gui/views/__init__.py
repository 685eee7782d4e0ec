"""The ways to look at a frame: the picture, the room in 3D, its plan, and one person's plots."""
