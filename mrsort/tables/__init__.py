"""Inputs as one table: its sources and splits, its resolved keys, and its bad rows."""
