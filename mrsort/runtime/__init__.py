"""Runs a plan: map and reduce tasks, executors, retries and progress."""
