"""What tests and benchmarks share: real cases read in place, and phantoms."""
