def factorial(n):
    """Compute n!, for a whole number n of 0 or more."""
    if n < 0:
        raise ValueError("n must not be negative")
    product = 1
    for i in range(2, n + 1):
        product *= i
