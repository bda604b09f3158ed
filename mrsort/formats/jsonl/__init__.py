"""JSON Lines: one object a line, whose members are its cells."""
