"""A job's `(key, value)` pairs: as lines of text, and in msgpack with their types."""
