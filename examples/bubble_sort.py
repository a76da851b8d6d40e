"""Time a bubble sort of up to 4,000 items, and fit a quadratic."""

from algorithms import bubble_sort

import leastwise as lw

timings = lw.measure(bubble_sort, "random", sizes=range(400, 4001, 400), budget=15)
table = {"items": timings.sizes, "seconds": [min(times) for times in timings.values]}
fit = lw.fit(table, "seconds = a*items^2 + b*items + c")

print(fit.summary())
fit.plot().savefig("bubble_sort.png")
print("Wrote bubble_sort.png")
