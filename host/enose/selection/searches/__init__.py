"""The searches, one a file: each holds only its update rule."""
