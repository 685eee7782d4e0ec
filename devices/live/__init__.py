"""Live cameras. Each driver runs in a child process, so that its hang or crash is only a gap."""
