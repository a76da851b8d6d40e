"""Three functions to measure, which grow as n, n^2 and n log n."""


def find_even_numbers(numbers):
    evens = []
    for number in numbers:
        if number % 2 == 0:
            evens.append(number)
    return evens


def bubble_sort(values):
    """Sort in place, stopping after the first pass that swaps nothing."""
    for end in range(len(values) - 1, 0, -1):
        swapped = False
        for i in range(end):
            if values[i] > values[i + 1]:
                values[i], values[i + 1] = values[i + 1], values[i]
                swapped = True
        if not swapped:
            break
    return values


def quick_sort(values):
    if len(values) <= 1:
        return values
    pivot = values[len(values) // 2]
    below = [value for value in values if value < pivot]
    equal = [value for value in values if value == pivot]
    above = [value for value in values if value > pivot]
    return quick_sort(below) + equal + quick_sort(above)
