"""Sources of labelled images: public datasets, users' directories and phantoms."""
