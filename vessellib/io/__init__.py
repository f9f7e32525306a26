"""File input and output: images, labels, pairing by name, and tables."""
