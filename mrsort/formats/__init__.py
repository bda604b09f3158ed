"""How rows are laid out in bytes, for reading and for writing. `base.py` is the boundary."""
