"""Records to sorted groups: collect, spill, cut, merge and combine."""
