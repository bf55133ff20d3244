"""What users ask for: a layout, its scores, a comparison, and the scikit-learn estimator."""
