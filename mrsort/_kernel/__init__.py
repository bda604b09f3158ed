"""The C loops, in `native`, and the typed wrappers through which they are used."""
