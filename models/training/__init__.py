"""What makes each file of a model folder."""
