"""The command line, the run loop, its outputs and the window."""
