"""Pictures as SVG, drawn with presentation attributes and classes only, so that a strict page can inline them."""
