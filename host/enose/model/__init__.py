"""A model as a pipeline of stages: fitting it, its files, and its scikit-learn estimator."""
