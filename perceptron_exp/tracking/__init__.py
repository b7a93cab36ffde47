"""Logging to MLflow. `logbook.py` does it through a `Store`: in bulk where it can, and else through MLflow's client."""
