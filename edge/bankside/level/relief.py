"""Decides when the camera relieves the level gauge, and when the gauge takes back.

A rate of rise never spans a switch: it comes from one source's own readings, so that no offset between
the two can pass for a flood.
"""

import math
import statistics
from collections import deque
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from bankside.level.camera import CameraLevels
from bankside.level.comparison import Comparison
from bankside.level.known import KnownLevel
from bankside.level.series import LevelSeries, Point
from bankside.site.levels import LevelSettings

OVERDUE = 1.5  # times the gauge's usual interval


class Memory(NamedTuple):
    """What outlives a restart."""

    offset_m: float | None = None
    stuck_m: float | None = None
    back_s: float | None = None  # when the gauge last took back


class Relief:
    def __init__(self, settings: LevelSettings, limit_m: float, camera: CameraLevels, memory: Memory) -> None:
        self.comparison = Comparison(camera, limit_m, memory.offset_m, memory.stuck_m)
        self.relieved = memory.stuck_m is not None
        self._settings, self._limit_m, self._camera = settings, limit_m, camera
        self._gauge: KnownLevel | None = None
        self._heard_s: deque[float] = deque(maxlen=6)
        self._arrived_s = -math.inf  # of the newest; some networks take minutes to deliver
        self._back_s = memory.back_s
        self._since_back: LevelSeries | None = None
        self._stand_in: KnownLevel | None = None  # the last level that the camera gave in the gauge's place
        self._unreported: tuple[float, float] | None = None  # from the gauge's last word until the switch

    @property
    def memory(self) -> Memory:
        offset_m = self.comparison.offset_m
        return Memory(None if offset_m is None else round(offset_m, 3), self.comparison.stuck_m, self._back_s)

    def hear(self, gauge: KnownLevel, now_s: float) -> None:
        """Takes the gauge's newest confirmed level."""
        if self._heard_s and gauge.time_s <= self._heard_s[-1]:
            return
        point = Point(gauge.time_s, gauge.level_m)
        self._heard_s.append(gauge.time_s)
        self._arrived_s = now_s
        self.comparison.hear(point)
        if self.comparison.stuck_m is not None:
            flat_since = self.comparison.flat_since or point
            self._relieve(flat_since.time_s, now_s)
            return
        if self.relieved and gauge.age_s(now_s) > self._settings.max_age_s:
            return
        if self.relieved:
            self.relieved, self._back_s, self._since_back = False, gauge.time_s, None
        self._gauge = replace(gauge, rate_m_h=self._gauge_rate_m_h(gauge, now_s))

    def choose(self, now_s: float) -> KnownLevel | None:
        """The station's newest level, however old."""
        gauge, seen = self._gauge, self.reserve(now_s)
        if seen and not self.relieved and (gauge is None or self._has_lapsed(gauge, now_s)):
            self._relieve(gauge.time_s if gauge else seen.time_s, now_s)
        if not self.relieved:
            return gauge
        if seen and (self._stand_in is None or seen.time_s > self._stand_in.time_s):
            self._stand_in = replace(seen, rate_m_h=self._camera_rate_m_h(seen))
        return self._stand_in

    def reserve(self, now_s: float) -> KnownLevel | None:
        """The camera's level on the gauge's scale, if it is fresh and the two have been compared."""
        seen = self._camera.fresh(now_s)
        return self.as_gauge(seen) if seen and self.comparison.offset_m is not None else None

    def as_gauge(self, seen: KnownLevel) -> KnownLevel:
        return replace(
            seen,
            level_m=seen.level_m + (self.comparison.offset_m or 0.0),
            uncertainty_m=math.hypot(seen.uncertainty_m, self._settings.uncertainty_m),
        )

    def _has_lapsed(self, gauge: KnownLevel, now_s: float) -> bool:
        """A flood that has torn the gauge out must not go unreported until `max_age_s` is over."""
        intervals_s = [after - before for before, after in pairwise(self._heard_s)]
        return gauge.age_s(now_s) > self._settings.max_age_s or (
            bool(intervals_s)
            and now_s - self._arrived_s > OVERDUE * statistics.median(intervals_s)
            and self._camera.travel_m(gauge.time_s, now_s) > self._limit_m
        )

    def _relieve(self, since_s: float, now_s: float) -> None:
        if not self.relieved:
            self.relieved, self._stand_in, self._unreported = True, None, (since_s, now_s)

    def _camera_rate_m_h(self, seen: KnownLevel) -> float | None:
        """At first it also covers what the river did since the gauge failed, which nobody has been told."""
        rates_m_h = [seen.rate_m_h]
        if self._unreported and seen.time_s <= self._unreported[1] + self._camera.max_age_s:
            rates_m_h.append(self._camera.rate_m_h(self._unreported[0], seen.uncertainty_m))
        return max((rate for rate in rates_m_h if rate is not None), key=abs, default=None)

    def _gauge_rate_m_h(self, gauge: KnownLevel, now_s: float) -> float | None:
        """A gauge that is back catches up with the river, and its own rate would show that as a flood."""
        window_s = self._settings.rate_window_s
        if self._back_s is None or gauge.time_s > self._back_s + window_s + 3 * self._settings.max_age_s:
            return gauge.rate_m_h
        self._since_back = self._since_back or LevelSeries(math.inf, window_s, (gauge.level_m, gauge.level_m))
        self._since_back.add(Point(gauge.time_s, gauge.level_m))
        own_m_s, seen, last = self._since_back.rate_m_s(), self._camera.fresh(now_s), self._stand_in
        if seen and seen.rate_m_h is not None and gauge.time_s < self._back_s + window_s:
            return seen.rate_m_h
        if own_m_s is None and last and gauge.time_s - last.time_s >= window_s:  # both were out meanwhile
            own_m_s = (gauge.level_m - last.level_m) / (gauge.time_s - last.time_s)
        return None if own_m_s is None else 3600 * own_m_s
