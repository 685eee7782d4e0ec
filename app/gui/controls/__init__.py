"""The widgets round the views."""
