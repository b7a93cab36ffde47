"""Training, and the theory that explains its outcome."""
