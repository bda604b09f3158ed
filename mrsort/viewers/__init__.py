"""Show what a run has left: its job record, its index or its spills."""
