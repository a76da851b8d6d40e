"""Time picking the even numbers from up to five million items, and fit a line."""

from algorithms import find_even_numbers

import leastwise as lw

sizes = range(500_000, 5_000_001, 500_000)
timings = lw.measure(find_even_numbers, "sorted", sizes=sizes, budget=15)
table = {"items": timings.sizes, "seconds": [min(times) for times in timings.values]}
fit = lw.fit(table, "seconds = m*items + b")

print(fit.summary())
fit.plot().savefig("even_numbers.png")
print("Wrote even_numbers.png")
