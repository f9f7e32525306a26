"""Training the light U-Net on labels for most pixels: the method `full`."""
