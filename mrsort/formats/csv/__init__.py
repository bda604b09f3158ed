"""CSV, in all the dialects that people save it in."""
