"""What feeds the window, off the GUI thread."""
