"""The checks of the chapters' exercises."""
