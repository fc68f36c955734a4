"""Tides, and the daily, weekly and yearly rhythms of dams and seasons."""

import numpy as np

HOUR_S = 3600.0
_M2_H = 12.4206012
M2_S, DAY_S, WEEK_S = _M2_H * HOUR_S, 24 * HOUR_S, 168 * HOUR_S
_TIDAL_H = {
    "M2": _M2_H,
    "N2": 12.65834751,
    "K1": 23.93447213,
    "O1": 25.81933871,
    "M4": 6.210300601,
    "MS4": 6.103339275,
    "MN4": 6.269173724,
    "M6": 4.140200401,
    "2MS6": 4.092387536,
    "2MN6": 4.166283904,
    "M8": 3.105150301,
    "3MS8": 3.078177,
    "M10": 2.48412024,
    "MU2": 12.8717576,
    "L2": 12.19162085,
    "NU2": 12.62600509,
    "K2": 11.96723606,
    "P1": 24.06588766,
    "Q1": 26.86835,
    "MK3": 8.177140247,
    "MO3": 8.386302962,
    "MSF": 354.3670666,
}
_CIVIL_H = [*(24 / k for k in range(1, 13)), *(168 / k for k in (1, 2, 3, 4, 5, 6, 8, 13, 15)), 8766.0]
CANDIDATES_S = [hours * HOUR_S for hours in (*_CIVIL_H[:2], *_TIDAL_H.values(), *_CIVIL_H[2:])]


def find_periods_s(change: np.ndarray, step_s: float) -> list[float]:
    """Changes (steps,), 0 in gaps -> the candidate periods that stand out of the spectrum around them."""
    length_s = len(change) * step_s
    # Clipped, so that a few floods do not drown the rhythm of ordinary days.
    limit = np.quantile(np.abs(change), 0.98)
    tapered = np.clip(change, -limit, limit) * np.hanning(len(change))
    power = np.abs(np.fft.rfft(tapered)) ** 2
    found: list[float] = []
    for period_s in CANDIDATES_S:
        cycles = length_s / period_s
        if period_s < 3 * step_s or cycles < 4 or any(abs(cycles - length_s / p) < 0.8 for p in found):
            continue
        nearest, reach = round(cycles), max(20, int(0.15 * cycles))
        background = np.median(power[max(nearest - reach, 1) : nearest + reach])
        if power[nearest] > 12 * background:
            found.append(period_s)
    return found


def clock(time_s: np.ndarray, periods_s: list[float]) -> np.ndarray:
    """Times (n,) -> the cosines, then the sines (n, 2 * periods) of their phases."""
    phase = 2 * np.pi * (time_s[:, None] / np.array(periods_s) % 1)
    return np.hstack([np.cos(phase), np.sin(phase)])
