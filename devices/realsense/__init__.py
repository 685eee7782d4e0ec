"""RealSense cameras, and their .bag and .db3 recordings.

The recordings are read without the maker's library, which cannot seek to an exact frame, refuses a .bag
that was never closed, and has no build for macOS.
"""
