"""The papers' experiments, on generated scenes."""
