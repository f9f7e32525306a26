"""The site builder: executes the notebooks, and renders them with Jupyter Book."""
