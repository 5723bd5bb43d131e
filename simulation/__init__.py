"""Simulated paper, scanners and cameras, for tests, training and benchmarks."""
