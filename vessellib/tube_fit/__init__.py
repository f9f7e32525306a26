"""`tube-fit`: fine-tuning on scribbles that a pretrained network widens into tubes."""
