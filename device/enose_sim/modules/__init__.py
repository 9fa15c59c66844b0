"""Stand-ins for a board's built-in modules, so that an app runs on the simulated board."""
