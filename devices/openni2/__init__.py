"""Live cameras through OpenNI2: the Xtion, and the Kinects with their OpenNI2 drivers."""
