"""From a window's velocities to its measurement."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from bankside.geometry.calibration import Calibration
from bankside.geometry.lines import Lines
from bankside.hydrometry.discharge import Flow, integrate
from bankside.hydrometry.uncertainty import COVERAGE_FACTOR, budget_m3_s, half_width_m3_s
from bankside.pipeline.refusals import line_refusals, scale_error
from bankside.pipeline.window import Run, Window
from bankside.records.measurement import LevelSource, Measurement, Vertical
from bankside.records.reasons import Reason
from bankside.velocimetry.velocities import Velocities

SHEAR_ERROR = 0.07
BLIND_SHARE = 0.05
BRIEF_S = 3.0
UNKNOWN_RATE_M_H = 0.03  # what a level that looked steady may have done since it was read
CHANGING_M, CHANGING_SHARE = 0.05, 0.05  # of the mean depth


@dataclass(frozen=True)
class WaterLevel:
    level_m: float
    source: LevelSource
    age_s: float | None = None
    uncertainty_m: float = 0.01  # one standard deviation
    rate_m_h: float | None = None

    @property
    def drift_m(self) -> float:
        """How far the river has probably moved since the reading."""
        return max(abs(self.rate_m_h or 0.0), UNKNOWN_RATE_M_H) * (self.age_s or 0.0) / 3600


@dataclass(frozen=True)
class Gauging:
    """A measurement, and the evidence for it."""

    measurement: Measurement
    picture: np.ndarray | None = None  # small and grey
    lines: Lines | None = None  # one per vertical
    space_time: np.ndarray | None = None  # (lines, frames, SAMPLES) uint8, of one block
    interval_s: float | None = None  # between its rows
    budget_m3_s: dict[str, float] = field(default_factory=dict)  # one standard deviation each


def gauge(
    blank: Measurement,
    calibration: Calibration,
    window: Window,
    run: Run,
    found: Velocities,
    level: WaterLevel,
    coefficient: float,
) -> Gauging:
    """Fills in `blank`, a record of quality none. `found` covers the lines that were seen."""
    site, lines = calibration.site, run.lines
    velocity_m_s, error_m_s = np.full((2, len(lines.seen)), np.nan)
    velocity_m_s[lines.seen], error_m_s[lines.seen] = found.velocity_m_s, found.error_m_s
    depth_m = calibration.section.depth_m(lines.chainage_m, level.level_m)
    error_m_s = np.hypot(error_m_s, _shear_error(calibration, lines) * velocity_m_s)
    causes = [
        cause if depth > 0 else Reason.DRY_BED
        for cause, depth in zip(line_refusals(run), depth_m, strict=True)
    ]
    for index in np.flatnonzero(lines.seen)[found.outlier]:
        causes[index] = Reason.OUTLIER
    banks = site.section.bank_coefficients if site.section.method == "velocity-area" else None
    flow = integrate(calibration.section, level.level_m, lines.chainage_m, velocity_m_s, coefficient, banks)
    measured = flow.measured if flow else np.zeros(len(depth_m), bool)
    share = flow.measured_share if flow else 0.0

    reasons, results, budget = list(blank.reasons), {}, {}
    if share < site.measure.good_share:
        missed: Counter[Reason] = Counter()
        for index in np.flatnonzero(~measured):
            missed[causes[index]] += depth_m[index]
        reasons += [reason for reason, _ in missed.most_common(1)] + [Reason.PARTLY_SEEN] * bool(flow)
    if flow and share >= site.measure.least_share:
        moved_m = max(window.level_range_m, abs(level.level_m - lines.level_m))
        reasons += _doubts(calibration, window, run, flow, level, moved_m)
        reasons += [Reason.AMBIGUOUS_PATTERN] * found.ambiguous
        level_error_m = float(np.linalg.norm([level.uncertainty_m, level.drift_m, moved_m / 2]))
        budget = budget_m3_s(flow, error_m_s, scale_error(calibration, lines), level_error_m)
        results = {
            "quality": "degraded" if reasons else "good",
            "discharge_m3_s": _rounded(flow.discharge_m3_s),
            "discharge_uncertainty_m3_s": _rounded(half_width_m3_s(budget)),
            "mean_velocity_m_s": _rounded(flow.discharge_m3_s / flow.area_m2),
        }
        velocity_m_s = flow.velocity_m_s
    verticals = [
        Vertical(
            chainage_m=round(lines.chainage_m[index], 3),
            depth_m=round(depth_m[index], 3),
            surface_velocity_m_s=round(velocity_m_s[index], 4) if np.isfinite(velocity_m_s[index]) else None,
            measured=bool(seen),
            uncertainty_m_s=round(COVERAGE_FACTOR * error_m_s[index], 4) if seen else None,
            reason=None if seen else causes[index],
        )
        for index, seen in enumerate(measured)
    ]
    update = {
        **results,
        "reasons": list(dict.fromkeys(reasons)),
        "measured_share": round(share, 3),
        "verticals": verticals,
    }
    return Gauging(
        blank.model_copy(update=update), window.picture, lines, run.space_time, run.interval_s, budget
    )


def _shear_error(calibration: Calibration, lines: Lines) -> np.ndarray:
    """(n,) relative. Where the bed slopes under a strip, its velocities differ, and any of them may show."""
    edges_m = lines.chainage_m + np.array([[-0.5], [0.5]]) * lines.width_m
    left_m, right_m = calibration.section.depth_m(edges_m, lines.level_m)
    return SHEAR_ERROR * np.abs(left_m - right_m) / np.maximum(lines.depth_m, 0.01)


def _doubts(
    calibration: Calibration, window: Window, run: Run, flow: Flow, level: WaterLevel, moved_m: float
) -> list[Reason]:
    steady_m = max(CHANGING_M, CHANGING_SHARE * flow.area_m2 / flow.width_m)
    doubts = {
        Reason.ABOVE_SURVEY: level.level_m > calibration.section.brim_m + 0.001,
        Reason.LEVEL_CHANGING: max(moved_m, level.drift_m) > steady_m,
        Reason.VIEW_UNCONFIRMED: window.lost_s > window.duration_s / 2,
        Reason.PARTLY_SEEN: flow.blind_share > BLIND_SHARE,
        Reason.FROZEN_PICTURE: window.frozen_s > 0,
        Reason.TOO_SHORT: run.duration_s < BRIEF_S,
    }
    return [reason for reason, applies in doubts.items() if applies]


def _rounded(value: float) -> float:
    return float(f"{value:.5g}")
