"""Time a quicksort of up to 100,000 items, and fit y = a*x*log(x) + b."""

from algorithms import quick_sort

import leastwise as lw

sizes = range(10_000, 100_001, 10_000)
timings = lw.measure(quick_sort, "random", sizes=sizes, budget=15)
table = {"items": timings.sizes, "seconds": [min(times) for times in timings.values]}
fit = lw.fit(table, "seconds = a*items*log(items) + b")

print(fit.summary())
fit.plot().savefig("quick_sort.png")
print("Wrote quick_sort.png")
