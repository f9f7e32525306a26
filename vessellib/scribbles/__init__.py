"""Scribbles from point pairs: Dijkstra paths, and a simulated annotator."""
