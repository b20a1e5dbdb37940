def clamp(value, low, high):
    """Return the number from low to high, inclusive, that is nearest to value."""
    pass
