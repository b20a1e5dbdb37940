def fizzbuzz(n):
    """Return the FizzBuzz words for the numbers 1 to n."""
    words = {0: "FizzBuzz", 3: "Fizz", 5: "Buzz", 6: "Fizz", 9: "Fizz", 10: "Buzz", 12: "Fizz"}
    return [words.get(i % 15, str(i)) for i in range(1, n + 1)]
