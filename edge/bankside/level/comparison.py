"""Holds the level gauge against the camera: their offset, their disagreement, and whether it sticks."""

import math
import statistics
from collections import deque
from typing import NamedTuple

from bankside.level.camera import CameraLevels
from bankside.level.series import Point

FLAT_M = 0.011  # a gauge that reports centimetres may flicker by one
LEAST_FLAT = 3  # readings
PAIR_EVERY_S = 4.0
LEAST_PAIRS, LEAST_SPAN_S, MOST_PAIRS = 3, 30.0, 60
STILL_M = 0.03
LARGEST_OFFSET_M = 1.0  # beyond this one of the two is in another unit or datum
LASTING_S = 300.0
MOST_WAITING = 1000


class Pair(NamedTuple):
    time_s: float
    excess_m: float  # of the gauge over the camera


def stood_still(before_m: float, after_m: float) -> bool:
    """Whether a stored reading that was not believed came from a stuck gauge, and not from a jump."""
    return abs(after_m - before_m) <= 2 * FLAT_M


class Comparison:
    def __init__(
        self, camera: CameraLevels, limit_m: float, offset_m: float | None, stuck_m: float | None
    ) -> None:
        """`limit_m`: two levels this far apart disagree. The last two are from an earlier run."""
        self.offset_m = offset_m  # to add to the camera's level
        self.stuck_m = stuck_m  # the reading at which the gauge sticks
        self.disagreement: Pair | None = None
        self.flat_since: Point | None = None  # the first of the readings that are all alike
        self._camera, self._limit_m = camera, limit_m
        self._flat_count = 0
        self._flat_camera: tuple[Point, float] | None = None  # `flat_since`, and the camera's level then
        self._waiting: deque[tuple[Point, Point]] = deque(maxlen=MOST_WAITING)  # each with its `flat_since`
        self._pairs: deque[Pair] = deque(maxlen=MOST_PAIRS)
        self._healthy = deque([] if offset_m is None else [Pair(0.0, offset_m)] * LEAST_PAIRS, MOST_PAIRS)

    def hear(self, reading: Point) -> None:
        """Takes the gauge's confirmed readings, in order of time."""
        if self.flat_since is None or abs(reading.level_m - self.flat_since.level_m) > FLAT_M:
            self.flat_since, self._flat_count = reading, 0
        self._flat_count += 1
        if self.stuck_m is not None:
            self.stuck_m = None if self._is_free(reading, self.stuck_m) else self.stuck_m
        elif (
            self.offset_m is not None
            and self._flat_count >= LEAST_FLAT
            and self._camera.travel_m(self.flat_since.time_s, reading.time_s) > self._limit_m
        ):
            self.stuck_m = self.flat_since.level_m
        self._waiting.append((reading, self.flat_since))
        self.catch_up()

    def catch_up(self) -> None:
        """Compares the readings that the camera has now looked past."""
        seen_s = self._camera.latest.time_s if self._camera.latest else -math.inf
        while self._waiting and self._waiting[0][0].time_s <= seen_s:
            reading, flat_since = self._waiting.popleft()
            if self._pairs and reading.time_s < self._pairs[-1].time_s + PAIR_EVERY_S:
                continue
            if (camera_m := self._camera.level_at_m(reading.time_s)) is None:
                continue
            pair = Pair(reading.time_s, reading.level_m - camera_m)
            self._weigh(pair)
            if self._flat_camera is None or self._flat_camera[0] != flat_since:
                self._flat_camera = flat_since, camera_m
            # A gauge that stands still while the camera moves may be sticking, though it is too soon to say.
            if self.stuck_m is None and abs(camera_m - self._flat_camera[1]) <= STILL_M:
                self._learn(pair)

    def _is_free(self, reading: Point, stuck_m: float) -> bool:
        """A twitch is not enough, unless it brings the gauge back to the river."""
        moved_m, seen = abs(reading.level_m - stuck_m), self._camera.fresh(reading.time_s)
        agrees = seen and abs(reading.level_m - seen.level_m - (self.offset_m or 0.0)) <= self._limit_m / 2
        return moved_m > self._limit_m or (moved_m > FLAT_M and bool(agrees))

    def _weigh(self, pair: Pair) -> None:
        self._pairs.append(pair)
        if len(self._pairs) >= LEAST_PAIRS:
            since_s = min(pair.time_s - LASTING_S, self._pairs[-LEAST_PAIRS].time_s)
            excess_m = statistics.median(each.excess_m for each in self._pairs if each.time_s >= since_s)
            self.disagreement = Pair(pair.time_s, excess_m)

    def _learn(self, pair: Pair) -> None:
        """Once there is an offset, a pair far from it means that one of the two has gone wrong,
        unless they now simply agree."""
        if self.offset_m is None:
            sound = abs(pair.excess_m) <= LARGEST_OFFSET_M
        else:
            sound = min(abs(pair.excess_m - self.offset_m), abs(pair.excess_m)) <= self._limit_m
        if sound:
            self._healthy.append(pair)
            if len(self._healthy) >= LEAST_PAIRS and pair.time_s - self._healthy[0].time_s >= LEAST_SPAN_S:
                self.offset_m = statistics.median(each.excess_m for each in self._healthy)
