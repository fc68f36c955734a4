"""Turns single looks at the waterline into levels that can be acted on."""

import math
import statistics
from collections import deque
from typing import NamedTuple

import numpy as np

from bankside.level.known import KnownLevel
from bankside.level.recent import Recent
from bankside.level.series import JUMP_WITHIN_S, LevelSeries, Point, Verdict
from bankside.site.levels import LevelSettings
from bankside.site.settings import Site

JUMP_M = 0.1  # looks are seconds apart, and a wrong one is 20 to 40 cm off
WORST_ERROR_M = 0.5
NOISE_M = 0.08
SMOOTHED, SMOOTHED_S = 5, 60.0
NEIGHBOURS_S, STEADY_M = 30.0, 0.05
HISTORY_S = 3 * 86400.0
LEAST_AGE_S = 30.0  # a look takes 4 s, and is read only when its block of video is complete


class Timing(NamedTuple):
    look_every_s: float
    publish_every_s: float
    max_age_s: float

    @classmethod
    def of(cls, site: Site) -> "Timing":
        """The camera sees nothing between windows, so its level must last through that pause."""
        level, measure = site.level, site.measure
        blind_s = max(LEAST_AGE_S, min(level.camera_max_age_s, level.max_age_s))
        pause_s = max(0.0, measure.every_s - measure.window_s)
        return cls(min(10.0, blind_s / 6), min(60.0, measure.every_s, blind_s / 2), blind_s + pause_s)


class CameraLevels:
    """Give it looks in order of time."""

    def __init__(self, settings: LevelSettings, max_age_s: float, surveyed_m: tuple[float, float]) -> None:
        self.latest: KnownLevel | None = None  # confirmed, however old
        self.max_age_s = max_age_s
        self._settings, self._surveyed_m = settings, surveyed_m
        self._series = self._new_series()
        self._looked_s = -math.inf
        self._looks: deque[Point] = deque(maxlen=SMOOTHED)
        self._history = Recent(HISTORY_S)

    def add(self, look: KnownLevel) -> Verdict | None:
        """None for a look with no recent one to check it against: only the next can count."""
        since_s, point = look.time_s - self._looked_s, Point(look.time_s, look.level_m)
        if since_s <= 0:
            return None
        self._looked_s = look.time_s
        if since_s > max(JUMP_WITHIN_S, 2 * self.max_age_s):
            self._series = self._new_series()
            self._series.add(point)
            return None
        verdict = self._series.add(point)
        if verdict.borne_out:
            self._history.add(*verdict.borne_out)
        if verdict.confirmed:
            level_m = self._smoothed_m(point, look.uncertainty_m)
            self._history.add(look.time_s, level_m)
            rate_m_h = self.rate_m_h(look.time_s - self._settings.rate_window_s, look.uncertainty_m)
            self.latest = KnownLevel(look.time_s, level_m, "camera", look.uncertainty_m, rate_m_h)
        return verdict

    def fresh(self, now_s: float) -> KnownLevel | None:
        return self.latest if self.latest and now_s - self.latest.time_s <= self.max_age_s else None

    def in_doubt(self, now_s: float) -> bool:
        return self._series.pending is not None and now_s - self._looked_s <= self.max_age_s

    def level_at_m(self, time_s: float) -> float | None:
        """Between two looks, if they are close in time or the river stood nearly still."""
        times_s, levels_m = self._history.arrays(time_s - self.max_age_s, time_s + self.max_age_s)
        after = int(np.searchsorted(times_s, time_s))
        if not 0 < after < len(times_s):
            return None
        pair = slice(after - 1, after + 1)
        if np.ptp(times_s[pair]) > NEIGHBOURS_S and np.ptp(levels_m[pair]) > STEADY_M:
            return None
        return float(np.interp(time_s, times_s[pair], levels_m[pair]))

    def travel_m(self, from_s: float, to_s: float) -> float:
        """How far the river has surely moved. A camera that mistakes a wet mark for the shore moves in one
        step, and a river by degrees, so the largest step counts only if no mistake is that large."""
        _, levels_m = self._history.arrays(from_s, to_s)
        if len(levels_m) < 2:
            return 0.0
        total_m = float(levels_m[-1] - levels_m[0])
        if abs(total_m) > WORST_ERROR_M:
            return abs(total_m)
        return abs(total_m) - float(np.max(np.diff(levels_m) * np.sign(total_m)))

    def rate_m_h(self, since_s: float, uncertainty_m: float) -> float | None:
        """From that time to the newest look. If the camera was blind then, from whichever side of that
        gap shows more: neither a rise in the fog nor one since must be lost."""
        times_s, levels_m = self._history.arrays()
        if len(times_s) < 4:
            return None
        place, rates_m_h = int(np.searchsorted(times_s, since_s)), []
        for start in np.clip([place - 2, place + 1], 1, len(times_s) - 3):
            change_m = float(np.median(levels_m[-3:]) - np.median(levels_m[start - 1 : start + 2]))
            span_s = float(times_s[-2] - times_s[start])
            if abs(change_m) <= max(NOISE_M, 2 * uncertainty_m):  # a change of light is no flash flood
                span_s = max(span_s, self._settings.rate_window_s)
            rates_m_h.append(3600 * change_m / span_s)
        return max(rates_m_h, key=abs)

    def _smoothed_m(self, point: Point, uncertainty_m: float) -> float:
        """The median of the last few looks, unless the river has left it behind."""
        self._looks.append(point)
        usual_m = statistics.median(
            look.level_m for look in self._looks if point.time_s - look.time_s <= SMOOTHED_S
        )
        return usual_m if abs(point.level_m - usual_m) <= 2 * uncertainty_m else point.level_m

    def _new_series(self) -> LevelSeries:
        return LevelSeries(min(JUMP_M, self._settings.jump_m), self._settings.rate_window_s, self._surveyed_m)
