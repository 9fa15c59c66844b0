"""The engines that run a model, and the check that they agree."""
