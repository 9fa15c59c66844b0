"""Rankings of the features that need no classifier in the loop."""
