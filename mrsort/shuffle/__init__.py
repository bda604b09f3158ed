"""Records to sorted groups: collect, spill, divide into ranges, merge and cogroup."""
