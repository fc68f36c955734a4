"""Tells a flood from a spike, and gives the rate of rise."""

import math
import statistics
from bisect import bisect_left, bisect_right
from typing import NamedTuple

JUMP_WITHIN_S = 900.0
IMPOSSIBLE_M = 30.0  # from the last reading or, without one, the survey: another unit or datum, never a river
NOISE_M = 0.04
NOISE_SPAN_S = 300.0
MOST_HELD = 4000


class Point(NamedTuple):
    time_s: float
    level_m: float


class Verdict(NamedTuple):
    confirmed: bool
    borne_out: Point | None = None  # the jump that this reading confirms


class LevelSeries:
    """The confirmed levels of one source. Give it readings in order of time."""

    def __init__(self, jump_m: float, rate_window_s: float, surveyed_m: tuple[float, float]) -> None:
        """`surveyed_m`: the section's lowest and highest point, which say where the river can be."""
        self.pending: Point | None = None
        self._jump_m, self._window_s, self._surveyed_m = jump_m, rate_window_s, surveyed_m
        self._points: list[Point] = []

    @property
    def latest(self) -> Point | None:
        return self._points[-1] if self._points else None

    def add(self, new: Point) -> Verdict:
        jump, self.pending = self.pending, None
        borne_out = jump if jump and self._bears_out(jump, new) else None
        if borne_out:
            self._keep(borne_out)
        # A flood that has just begun may gather pace; later it at most doubles its last step.
        confirmed = self._follows(new, 4.0 if borne_out else 2.0)
        if confirmed:
            self._keep(new)
        else:
            self.pending = new
        return Verdict(confirmed, borne_out)

    def fits(self, late: Point) -> bool:
        """Whether a reading that came out of order agrees with a neighbour in time."""
        place = bisect_left(self._points, late)
        return any(self._near(point, late) for point in self._points[max(0, place - 1) : place + 1])

    def rate_m_s(self) -> float | None:
        points = self._points
        if len(points) < 2:
            return None
        # Each end is the median of three readings, so a lone spike that passed as plausible cancels out.
        margin = int(len(points) >= 4)
        end = len(points) - 1 - margin
        start = max(margin, bisect_right(points, (points[end].time_s - self._window_s, math.inf)) - 1)
        start_m, end_m = (
            statistics.median(point.level_m for point in points[index - margin : index + margin + 1])
            for index in (start, end)
        )
        span_s = points[end].time_s - points[start].time_s
        if abs(end_m - start_m) <= NOISE_M:  # a centimetre within seconds is no flash flood
            span_s = max(span_s, NOISE_SPAN_S)
        return (end_m - start_m) / span_s

    def _allowed_m(self, before: Point, after: Point) -> float:
        return self._jump_m * math.sqrt(max(1.0, abs(after.time_s - before.time_s) / JUMP_WITHIN_S))

    def _near(self, before: Point, after: Point) -> bool:
        return abs(after.level_m - before.level_m) <= self._allowed_m(before, after) + 1e-9

    def _is_likely(self, level_m: float) -> bool:
        """With no reading to compare it with."""
        lowest_m, highest_m = self._surveyed_m
        # A survey above the sea, with gauge_zero_m forgotten, costs the discharge but not the flood warning.
        on_own_zero = 0 < level_m < min(lowest_m, IMPOSSIBLE_M)
        beyond_m = abs(level_m - self._nearest_surveyed_m(level_m))
        return on_own_zero or beyond_m <= min(highest_m - lowest_m, IMPOSSIBLE_M)

    def _nearest_surveyed_m(self, level_m: float) -> float:
        return min(max(level_m, self._surveyed_m[0]), self._surveyed_m[1])

    def _bears_out(self, jump: Point, new: Point) -> bool:
        """The river has stayed at least half way out, or gone further: at first, out from the survey."""
        from_m = self._points[-1].level_m if self._points else self._nearest_surveyed_m(jump.level_m)
        jump_m, middle_m = jump.level_m - from_m, sum(self._surveyed_m) / 2
        if max(abs(jump_m), abs(new.level_m - jump.level_m)) > IMPOSSIBLE_M:
            nearer = abs(jump.level_m - middle_m) < abs(from_m - middle_m)
            return nearer and self._near(jump, new)
        return (new.level_m - from_m) / jump_m >= 0.5

    def _follows(self, new: Point, gain: float) -> bool:
        if not self._points:
            return self._is_likely(new.level_m)
        last = self._points[-1]
        step_m = last.level_m - self._points[-2].level_m if len(self._points) > 1 else 0.0
        if step_m:
            step_m *= min(1.0, 2 * (new.time_s - last.time_s) / (last.time_s - self._points[-2].time_s))
        # After a jump, the crest may already have passed.
        low_m, high_m = sorted((-0.5 * step_m if gain > 2 else 0.0, gain * step_m))
        slack_m, change_m = self._allowed_m(last, new) + 1e-9, new.level_m - last.level_m
        return abs(change_m) <= IMPOSSIBLE_M and low_m - slack_m <= change_m <= high_m + slack_m

    def _keep(self, point: Point) -> None:
        points = self._points
        if points and abs(point.level_m - points[-1].level_m) > IMPOSSIBLE_M:
            points.clear()
        elif len(points) > 1:
            silence_s = max(self._window_s, 3.5 * (points[-1].time_s - points[-2].time_s))
            if point.time_s - points[-1].time_s > silence_s:
                del points[:-1]  # the rate before it says nothing about now
        points.append(point)
        if len(points) > 2 * MOST_HELD:
            del points[:-MOST_HELD]
