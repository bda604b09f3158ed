"""Files to rows: opening, layout, splits, and reading keys and typed columns."""
