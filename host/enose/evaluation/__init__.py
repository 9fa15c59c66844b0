"""How good a model is: folds, metrics, diagnostics, and the papers' comparison."""
