"""Samples and targets: gates, random points and tables."""
