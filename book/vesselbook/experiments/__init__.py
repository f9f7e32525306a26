"""Descriptions of runs, their cached execution, and the recorded results."""
