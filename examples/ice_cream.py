"""Fit ice-cream sales against temperature, and predict the sales at 60 °F.

The table beside this script is made up. The picture goes to ice_cream.png.
"""

from pathlib import Path

import leastwise as lw

fit = lw.fit(Path(__file__).with_suffix(".csv"), "sales = m*temperature + b")
print(fit.summary())

low, high = fit.predict_interval(60)
print(f"\nAt 60 °F, expect sales of ${fit.predict(60):.0f}.")
print(f"On 19 such days in 20, they lie between ${low:.0f} and ${high:.0f}.")

fit.plot().savefig("ice_cream.png")
print("Wrote ice_cream.png")
