"""Studies on a centre's own data. Only this package may import scikit-learn and Matplotlib."""
