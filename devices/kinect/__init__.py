"""Kinects: the first through freenect, the Azure Kinect through pyk4a, and the latter's recordings."""
