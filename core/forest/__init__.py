"""Step 3: the two-stage forest, which turns each person's pixels into eight probability maps."""
