"""Running a model on an image: the light U-Net, scale estimation, quality control."""
