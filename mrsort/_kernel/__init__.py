"""The C loops that touch every byte or row. `native.pyi` is their interface."""
