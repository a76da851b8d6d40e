"""The constants by which timings are weighed: of noise, caches, lines and classes.

`benchmarks/calibrate.py` fits those under "Fitted" to recorded development workloads,
and prints how often each level of belief turns out right. The others were set by hand
on the same workloads.
"""

from typing import NamedTuple

# Fitted

#: Close sizes share errors that the noise model takes as independent. So its log
#: likelihood is divided by `TEMPERING * (sizes / 11) ** TEMPERING_POWER`.
TEMPERING = 1.5


class LogSigns(NamedTuple):
    """What speaks for a factor of log n that the counts of lines do not show."""

    always: float
    #: The log odds that the total time gives it: at all sizes, and within the caches.
    timed: float
    timed_in_cache: float
    #: From 0 to 1: how plainly the steps of a line that sorts or searches grow dearer.
    sorting: float
    #: 1 if the counts of lines account for the power of n, and otherwise 0.
    counted: float


#: The weights of a logistic regression on those signs.
LOG_WEIGHTS = LogSigns(-3.5, 0.13, 0.14, 8.12, 0.08)

# Set by hand, as is all that follows: rises


class RiseLimits(NamedTuple):
    """Where the rise in the cost of a step begins to speak of a steeper term.

    A pace is the power of n by which the excess over the least cost grows in one
    doubling: 1 for a whole further power of n, and soon 0 for cache misses.
    """

    #: Paces: below which a rise has slowed; the least in each doubling of one that
    #: keeps up with n, and the mean of its last two; the mean that is worth following.
    slow_pace: float
    pace: float
    mean_pace: float
    quick_pace: float
    #: The least share of its slope that a straight climb keeps in the next doubling.
    slope_kept: float
    #: Factors over the least cost: beyond noise; rising; likely a steeper term; ruling
    #: the cost; too large for misses, if the excess is too.
    noise_factor: float
    rising_factor: float
    likely_factor: float
    ruling_factor: float
    ample_factor: float


RISE = RiseLimits(0.35, 0.55, 0.825, 0.7, 0.75, 1.15, 1.5, 2.0, 3.0, 5.0)

# Caches

#: The most that cache misses add to one step, and the most that they multiply it by.
MISS_SECONDS, MISS_FACTOR = 600e-9, 30
#: One step can miss several times, but hardly this many.
FAR_BEYOND = 4
#: Lines that run for each item share the allowance of the whole call, up to so many.
MOST_MISSING_LINES = 16
#: What one cold call can lose in all, however few its steps.
COLD_SECONDS = 50e-6
#: The same for a line in a trace, which is taken once and amid the tracer's own work.
STALL_SECONDS = 500e-6
#: The size from which inputs begin to outgrow the nearest cache, as a logarithm.
LOG_FIRST_CACHED = 5.5
#: The belief left to a steeper class while a cost is still rising like one.
UNSETTLED = 0.3

#: Caches are judged apart only if so many sizes fit into them.
FEWEST_IN_CACHE = 6

# Lines

#: A count is of a class if it strays from that shape by less than this, in logs.
CLOSE = 0.04
#: A branch can be taken ever more often until it is taken every time. So only a count
#: this many times its class is evidence of a steeper one.
AMPLE_RUNS = 8
#: The part of the allowance for misses from which a line is worth following.
WORTH_FOLLOWING = 1 / 6
#: Among hundreds of lines some rise by chance, but not by this share of the time.
NOTABLE_SHARE = 0.003
#: The pace of a trace is taken from at least so many lines that run so often.
STEADY_LINES, STEADY_RUNS = 5, 16
#: A logarithm is looked for up to so many items, or a 32nd as many rows, and counts in
#: full if it adds this much in each half of them.
LOG_ITEMS, FULL_CLIMB = 2**16, 0.08
#: No turn of a small heap, or search of a short list, takes so long under the tracer.
SLOWEST_SEARCH = 1.5e-6
#: What a sampled line must have gained to be followed: seconds for each step, standard
#: errors, and a part of its own share.
LEAST_GAIN, GAIN_ERRORS, GAIN_SHARE = 200e-9, 3.0, 0.3
#: The bytes that one run of a line must have gained to be followed, which is more than
#: a few new objects; and to count as a copy, which takes about as long as a miss.
FOLLOWED_BYTES, COPIED_BYTES = 128, 8192
#: No core writes more bytes in a second, even to its nearest caches.
FASTEST_COPY = 2e11
#: A slope of bytes that grows by more than this from one size to the next is a step.
MOST_BEND = 10
#: Copying ends with each batch or window, so it counts only from a size beyond the
#: common ones: the second of these, or the first if the times reach no further.
BATCH_SIZES = (2**10, 2**13)

# Classes

#: Families whose power or base is found from the data.
POWER, EXPONENTIAL = "n^k", "b^n"
#: Log odds are cut off here, beyond which the noise model knows no more.
MOST_LOG_ODDS = 6.0
#: An exponent this far from its class, and surely beyond it, stands against that class.
CONTRARY = 0.15
#: How common each class is, relative to the others.
PRIORS = {
    "1": 1.6,
    "log n": 0.8,
    "sqrt n": 0.4,
    "n": 2.0,
    "n log n": 0.75,
    "n^2": 1.3,
    "n^2 log n": 0.1,
    "n^3": 0.6,
    "n^4": 0.05,
    "2^n": 0.5,
    "n!": 0.05,
    POWER: 0.07,
    EXPONENTIAL: 0.15,
}
#: Bands of free powers: from, to, and their prior mass. Caches alone can give the
#: powers just above a named class, so timing admits none of those.
TIMED_POWERS = (
    (0.22, 0.36, 0.02),
    (0.68, 0.8, 0.03),
    (1.36, 1.47, 0.02),
    (1.47, 1.65, 0.55),
    (1.65, 1.78, 0.04),
    (2.3, 2.82, 0.17),
    (3.35, 3.7, 0.04),
    (4.35, 6.5, 0.1),
    (6.5, 12, 0.03),
)
COUNTED_POWERS = (
    (0.15, 0.42, 0.1),
    (0.58, 0.92, 0.1),
    (1.12, 1.92, 0.8),
    (2.08, 2.92, 0.4),
    (3.08, 3.9, 0.1),
    (4.1, 12, 0.2),
)
#: The share of overheads, and of lower terms, that may be overtaken at any size.
LATE_OVERHEADS, LATE_TERMS = 0.2, 0.2

# Noise

#: The recordings are too alike in length to fit how tempering changes with it.
TEMPERING_POWER = 0.85


class Regime(NamedTuple):
    """One way in which a machine and a workload disturb a series."""

    #: The deviation of an undisturbed time.
    noise: float
    #: The chance that all repeats of a size were delayed; that they met a slow spell.
    delayed: float
    slow: float
    #: The drift of the cost per step, for each e-fold of n.
    wander: float
    #: Steps in that cost for each e-fold of n, and their mean height.
    steps: float
    height: float


REGIMES = (
    Regime(noise=0.018, delayed=0.04, slow=0.02, wander=0.015, steps=0.08, height=0.4),
    Regime(noise=0.020, delayed=0.08, slow=0.05, wander=0.040, steps=0.35, height=0.2),
    Regime(noise=0.035, delayed=0.18, slow=0.30, wander=0.025, steps=0.15, height=0.35),
    Regime(noise=0.080, delayed=0.25, slow=0.40, wander=0.040, steps=0.25, height=0.35),
    Regime(noise=0.020, delayed=0.08, slow=0.03, wander=0.030, steps=1.50, height=0.15),
    Regime(noise=0.050, delayed=0.20, slow=0.20, wander=0.060, steps=1.00, height=0.4),
)
#: A slow spell's factor, in logs, with its deviation, and its chance of simply lasting.
SPELL, SPELL_SD, SPELL_LASTS = 0.5, 0.08, 0.4
MEAN_DELAY = 0.35
#: The chances of a wild value at any size, and of a cold start at the first.
WILD, COLD = 0.006, 0.05
#: How common each kind of disturbance is: plain scatter, then each of the regimes.
TIMED_MIX = (0.07, 0.19, 0.05, 0.16, 0.17, 0.06, 0.3)
COUNTED_MIX = (0.9, 0.08, 0.01, 0.001, 0.005, 0.001, 0.003)
#: Constant work seldom outgrows a cache: more often scatter, less often steps.
IF_CONSTANT = (10, 1, 1, 1, 1, 0.4, 0.3)
#: The least relative error of any cost.
LEAST_ERROR = 0.006
#: How far the cost of a step may drift unseen over a series, in logs: timed, counted.
DRIFT = {True: 0.1, False: 0.02}

# Several sizes

#: The chance that a sweep's class is off by one logarithm, and by more.
OFF_BY_A_LOG, OFF = 0.01, 0.001
#: The log of how much rarer a class is for each further term, and each logarithm.
TERM_COST, LOG_COST = 1.0, 0.7
#: The same for a term that the fit has little use for. A sweep can outweigh it.
IDLE_COST = 5.0
#: All the points count as at most so many, since neighbours share their errors; and no
#: fit is believed to be better than this.
MOST_POINTS, LEAST_MISFIT = 14, 0.04
#: The equation leans toward the dearest points, from which predictions go on.
LEAN = 0.2
#: A fit this poor, in logs, shows that the class may be none of those tried.
POOR_FIT = 0.5
#: Beyond this size, cache misses in our own timings could pass for a logarithm.
CACHED_SIZE = 2**14

# Predictions

#: Full collections set in late, and cost up to ten times the young ones. A collector
#: that takes this share is followed until it has worked so many seconds, and its
#: share has risen by less than this factor from the size before.
COLLECTOR_SHARE, COLLECTOR_SECONDS, COLLECTOR_RISE = 0.05, 0.05, 1.15
#: The least deviation of a log time, and its drift for each e-fold beyond the data.
FUTURE_NOISE, FUTURE_DRIFT = 0.03, 0.04
#: Steps up in cost beyond the data: their rate for each e-fold of n, and the mean and
#: the deviation of their log height.
FUTURE_STEPS, FUTURE_HEIGHT, FUTURE_HEIGHT_SD = 0.2, 0.35, 0.3
