def clamp(value, low, high):
    """Return the number from low to high, inclusive, that is nearest to value."""
    return max(low, min(value, high))
