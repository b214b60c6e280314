"""Prints crates/badday-core/tests/contract/scipy.json: what SciPy gives for the figures that badday works out."""

import itertools
import json
import math

import numpy as np
from scipy import special, stats

SIZES = [1, 2, 3, 5, 10, 20, 50, 100, 1000, 100_000, 1_000_000]
# Each case is passes and trials before, then after.
RUNS = [
    [(5, 5, 0, 5)],
    [(3, 3, 0, 3)],
    [(20, 20, 14, 20)],
    [(4, 10, 9, 10)],
    [(7, 12, 3, 30)],
    [(950, 1000, 921, 1000)],
    [(9000, 10000, 8900, 10000)],
    [(10, 10, 3, 10), (10, 10, 10, 10), (0, 10, 0, 10)],
    [(18, 20, 11, 20), (9, 20, 12, 20), (20, 20, 19, 20), (15, 20, 10, 20)],
    [(1, 1, 0, 1)] * 9 + [(0, 1, 1, 1)] + [(1, 1, 1, 1)] * 30,
    [(45, 50, 40, 50), (5, 5, 2, 5), (30, 40, 8, 20)],
]


def interval(passes, trials):
    low, high = stats.binomtest(passes, trials).proportion_ci(0.95, method="exact")
    return {"passes": passes, "trials": trials, "low": low, "high": high}


def mean_interval(counts):
    rate = np.mean([passes / trials for passes, trials in counts])
    size = len(counts) ** 2 / sum(1 / trials for _, trials in counts)
    low = stats.beta.ppf(0.025, rate * size, size - rate * size + 1)
    high = stats.beta.ppf(0.975, rate * size + 1, size - rate * size)
    return {"counts": counts, "value": rate, "low": low, "high": high}


def shift(cases):
    ps = [stats.fisher_exact([[a, m - a], [b, n - b]], alternative="greater").pvalue for a, m, b, n in cases]
    dealings = [stats.hypergeom(m + n, a + b, n).pmf(range(n + 1)) for a, m, b, n in cases]
    together = np.array([1.0])
    for chances in dealings:
        together = np.convolve(together, chances)

    def adjusted(p):
        as_small = (max([0, *(sum_ for sum_ in np.cumsum(each) if sum_ <= p * (1 + 1e-9))]) for each in dealings)
        return min(1, 2.5 * sum(as_small))

    overall = together[: sum(b for _, _, b, _ in cases) + 1].sum()
    return {"cases": cases, "p": ps, "adjusted_p": [adjusted(p) for p in ps], "overall_p": overall}


def table():
    counts = [(k, n) for n in SIZES for k in sorted({0, 1, n // 10, n // 2, n * 19 // 20, n - 1, n})]
    times = [math.isqrt(index**3) % 997 for index in range(1, 138)]
    return {
        "intervals": [interval(*count) for count in counts],
        "means": [mean_interval(each) for each in [[(20, 20), (0, 1)], [(3, 5), (4, 5)], [(9, 10), (1, 3), (70, 99)]]],
        "pass_k": [
            {"passes": c, "trials": n, "k": k, "value": special.comb(c, k) / special.comb(n, k)}
            for (c, n), k in itertools.product([(0, 5), (3, 5), (5, 5), (17, 20), (990, 1000)], [1, 2, 5])
        ],
        "percentiles": [
            {
                "times": sorted(times[:size]),
                "percent": q,
                "value": np.percentile(times[:size], q, method="inverted_cdf"),
            }
            for size, q in itertools.product([1, 2, 20, 37], [50, 95, 100])
        ],
        "shifts": [shift(cases) for cases in RUNS],
    }


if __name__ == "__main__":
    parts = (
        f'"{name}": [\n' + ",\n".join(json.dumps(row, default=float) for row in rows) + "\n]"
        for name, rows in table().items()
    )
    print("{\n" + ",\n".join(parts) + "\n}")
