"""Text to rows: one parser for files and ports, driven by a description of the format."""
