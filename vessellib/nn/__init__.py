"""The U-Net, losses, augmentation, optimiser and the one trainer."""
