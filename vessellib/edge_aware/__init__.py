"""Edge-aware segmentation from scribbles: Guo et al. (2024)."""
