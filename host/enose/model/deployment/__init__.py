"""A model as a board has it: its integers, its file, and the memory that it takes."""
