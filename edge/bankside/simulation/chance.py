"""Random numbers that numpy lacks."""

import numpy as np


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())
