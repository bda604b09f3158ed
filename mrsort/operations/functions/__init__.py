"""What `group` and `window` share: the functions of `-a`, their operands and their results."""
