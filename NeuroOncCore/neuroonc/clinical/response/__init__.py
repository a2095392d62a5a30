"""Response calls: the criteria are data, and one engine applies them."""
