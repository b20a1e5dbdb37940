def fizzbuzz(n):
    """Return the FizzBuzz words for the numbers 1 to n."""
    words = []
    for i in range(n + 1):
        word = "Fizz" * (i % 3 == 0) + "Buzz" * (i % 5 == 0)
        words.append(word or str(i))
    return words
