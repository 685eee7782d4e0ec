"""Step 3: each person's pixels, and the two-stage forest that turns them into eight probability maps."""
