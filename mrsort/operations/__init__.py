"""Each operation is a library function that builds a plan for the engine."""
