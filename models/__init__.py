"""The shipped weights, and what makes and scores them."""
