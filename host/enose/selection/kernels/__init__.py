"""The compiled KNN and SVM error counts that the fitness runs on."""
