"""What the camera's measurements say with no formula assumed: their medians, level by level.

They stand in for a year of measurements in the fit, where one flood must count as much as a summer
of low water, and they show whether the site has one curve and whether it is leaving it.
"""

from dataclasses import dataclass

import numpy as np

from bankside.hydrometry.rating.flows import CameraFlows

RUNGS = 40
LEAST_RUNG_M = 0.01
LEVEL_NOISE_M = 0.02  # near zero flow this much level is a large share of the discharge
ASTRAY_LOG = 0.2
MOST_ASTRAY = 0.1  # share of the time
MOST_REVERSED = 0.05
DAY_S = 86400.0
RECENT_S = 2 * DAY_S
LEAST_RECENT_S = 6 * 3600.0
# A bed that changed weeks ago still shows against the oldest of these references.
REFERENCE_AGES_S = (RECENT_S, 8 * DAY_S, 32 * DAY_S, 128 * DAY_S)


@dataclass(frozen=True)
class Ladder:
    level_m: np.ndarray  # (k,) rising
    log_discharge: np.ndarray
    scatter: np.ndarray  # relative standard deviation on each rung
    astray: float  # the share of measurements that no single curve would explain

    @property
    def is_single(self) -> bool:
        return self.astray <= MOST_ASTRAY


def build_ladder(flows: CameraFlows) -> Ladder:
    """From one or more flows, all downstream."""
    order = np.argsort(flows.level_m)
    level_m, log_discharge = flows.level_m[order], np.log(flows.discharge_m3_s[order])
    # Rungs lie closer at low water, where discharge changes fastest.
    span_m = max(float(np.ptp(level_m)), RUNGS * LEAST_RUNG_M)
    share = np.linspace(0, 1, RUNGS + 1)[1:-1]
    edges_m = level_m[0] + share * (RUNGS * LEAST_RUNG_M * (1 - share) + span_m * share)
    cuts = np.unique(np.searchsorted(level_m, edges_m))
    cuts = cuts[cuts < len(level_m)]
    weight = flows.weight[order]

    def by_rung(values: np.ndarray, share: float) -> np.ndarray:
        parts = zip(np.split(values, cuts), np.split(weight, cuts), strict=True)
        return np.array([quantile(*part, share) for part in parts])

    rung_m, rung_log = by_rung(level_m, 0.5), by_rung(log_discharge, 0.5)
    miss = np.abs(log_discharge - np.interp(level_m, rung_m, rung_log))
    astray = miss > ASTRAY_LOG + _level_noise(level_m, rung_m, rung_log)
    return Ladder(rung_m, rung_log, by_rung(miss, 0.9) / 1.645, float(np.average(astray, weights=weight)))


def quantile(values: np.ndarray, weight: np.ndarray, share: float) -> float:
    """With equal weights it is numpy's, which takes none before version 2."""
    order = np.argsort(values)
    middles = np.cumsum(weight[order]) - weight[order] / 2
    return float(np.interp(middles[0] + share * np.ptp(middles), middles, values[order]))


def _level_noise(level_m: np.ndarray, rung_m: np.ndarray, rung_log: np.ndarray) -> np.ndarray:
    """The change in log discharge that noise in the level can explain."""
    below, above = (np.interp(level_m + sign * LEVEL_NOISE_M, rung_m, rung_log) for sign in (-1, 1))
    return np.maximum(above - below, 0.0) / 2


def flows_both_ways(discharge_m3_s: np.ndarray, weight: np.ndarray) -> bool:
    return bool(weight[discharge_m3_s < 0].sum() > max(MOST_REVERSED * weight.sum(), 1))


def drift(flows: CameraFlows, now_s: float) -> float | None:
    """The last two days' discharge over the earlier discharge at the same levels, minus 1."""
    recent = flows[flows.time_s > now_s - RECENT_S]
    drifts = []
    for age_s in REFERENCE_AGES_S:
        earlier = flows[flows.time_s <= now_s - age_s]
        if len(earlier) == 0 or np.ptp(earlier.time_s) < DAY_S:
            break
        ladder = build_ladder(earlier)
        rung_m, rung_log = ladder.level_m, ladder.log_discharge
        comparable = recent[
            (recent.level_m >= rung_m[0] - LEAST_RUNG_M)
            & (recent.level_m <= rung_m[-1] + LEAST_RUNG_M)
            & (_level_noise(recent.level_m, rung_m, rung_log) < ASTRAY_LOG)
        ]
        if ladder.is_single and len(comparable) >= 6 and np.ptp(comparable.time_s) >= LEAST_RECENT_S:
            misses = np.log(comparable.discharge_m3_s) - np.interp(comparable.level_m, rung_m, rung_log)
            drifts.append(float(np.median(misses)))
    return float(np.expm1(max(drifts, key=abs))) if drifts else None
