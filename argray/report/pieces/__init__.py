"""A page's data, in pieces that its script loads when it needs them."""
