"""Where bytes are kept: stores, temporary workspaces, and inputs as streams."""
