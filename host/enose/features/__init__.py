"""Feature tables from recordings, by batch loops over the shared steps."""
