"""The .oni container of OpenNI 1 and OpenNI2, read and written without either."""
