"""Figures, tables and listings as outputs of notebook cells."""
