"""The four scribble-supervised methods that Guo et al. (2024) compare with."""
