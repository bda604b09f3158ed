"""The built-in jobs, written on the public API as a user would write them."""
