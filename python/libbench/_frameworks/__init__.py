"""What the package must know of the frameworks. It imports none of them."""
