"""Records to committed files: tasks write fragments, and the main process joins them."""
