"""One file a command. Each turns options into a library call."""
