"""A sweep: its plan, its runner and its folder."""
