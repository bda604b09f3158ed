"""Key grammar and encoding: from `-k`, cells and jobs' values to bytes that sort."""
