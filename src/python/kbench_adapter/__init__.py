"""Lets kbench's worker call Python variants and references. The judge verifies and times them."""
