"""What one pose of the camera sees, worked out once so that a frame costs only a few passes over it."""

from dataclasses import dataclass

import cv2
import numpy as np

from bankside.simulation.camera import Camera
from bankside.simulation.scene import Scene
from bankside.simulation.textures import GRAVITY_M_S2, mottle, sample
from bankside.simulation.valley import HORIZON_M, Hits, Valley

SKY_GREY = 205.0
WATER_GREY = 100.0
FOG_GREY = 165.0
OVERHANG_M = 0.2  # the thickest plants hide the water as would a bank this much higher
BANKS = {"rock": (120.0, 30.0), "grass": (90.0, 15.0), "concrete": (165.0, 2.0)}  # grey and contrast


@dataclass(frozen=True)
class Stage:
    """The picture at one level, as float32 maps: land + wetness * (water - land), then the light."""

    land: np.ndarray
    water: np.ndarray  # without foam or ripples
    submerged_px: np.ndarray  # how far inside the waterline, near it
    wetness: np.ndarray  # the share of each pixel that is water
    lapping_px: np.ndarray  # per unit of ripples
    across_m: np.ndarray  # of the water's plane
    along_m: np.ndarray
    speed_m_s: np.ndarray  # along the flow
    foam_gain: np.ndarray
    ripple_gain: np.ndarray
    swaying: list[tuple[float, np.ndarray, np.ndarray]]  # frequency in Hz; its cosine's and its sine's map
    gain: np.ndarray
    haze: np.ndarray


def _rate_per_px(field: np.ndarray) -> np.ndarray:
    """The length of a map's gradient. Each way takes its smaller side, to ignore jumps behind a crest."""
    padded = np.pad(field, 1, mode="reflect")
    down, right = np.abs(np.diff(padded[:, 1:-1], axis=0)), np.abs(np.diff(padded[1:-1], axis=1))
    return np.hypot(np.minimum(down[1:], down[:-1]), np.minimum(right[:, 1:], right[:, :-1])) + 1e-5


def _ramp(value: np.ndarray) -> np.ndarray:
    return np.clip(value, 0, 1)


class View:
    def __init__(self, scene: Scene, camera: Camera) -> None:
        self.scene, self.camera, self.valley = scene, camera, Valley(scene)
        columns, rows = np.arange(scene.size[0])[None, :], np.arange(scene.size[1])[:, None]
        self._off_axis = np.hypot(columns / scene.size[0] - 0.5, rows / scene.size[1] - 0.5).astype(
            np.float32
        )
        self._rays = self.valley.to_flow_frame(camera.rays(columns, rows, scene.size))
        self._eye_m = self.valley.to_flow_frame(np.array(camera.position_m))
        self._ground = ground = self.valley.cast(self._eye_m, self._rays)
        self._fine, self._smooth = mottle(scene.random(1), 5), mottle(scene.random(2), 10, roughness=3)
        self._land = self._paint(ground)
        relief = self._pattern(ground.along_m, ground.over_m, 0.9) * _ramp(np.abs(ground.along_m) / 2)
        self._height_m = np.where(ground.sky, np.float32(1e4), ground.height_m + scene.bank_relief_m * relief)
        if scene.plants:
            clumps = self._pattern(ground.along_m, 0.4 * ground.over_m, 1.3)
            self._clumps = clumps - float(np.quantile(clumps[::4, ::4], 1 - scene.plants))
            self._height_m += OVERHANG_M * _ramp(self._clumps - 0.5)
        self._height_m_px = _rate_per_px(ground.height_m)

    def stage(self, level_m: float, night: bool) -> Stage:
        scene, (eye_across_m, eye_along_m, eye_height_m) = self.scene, map(float, self._eye_m)
        range_m = np.minimum((eye_height_m - level_m) / np.maximum(-self._rays[2], 1e-6), HORIZON_M)
        across_m, along_m = eye_across_m + range_m * self._rays[0], eye_along_m + range_m * self._rays[1]
        submerged_px = (level_m - self._height_m) / self._height_m_px
        wetness = _ramp(submerged_px + 0.5)
        land = self._land
        if scene.wet_mark_m:
            land = land * (1 - 0.4 * _ramp((level_m + scene.wet_mark_m - self._height_m) / self._height_m_px))

        speed_m_s, lively = self._lanes(across_m, level_m)
        mirrored = self._paint(self.valley.cast(self._eye_m, self._rays, level_m), level_m)
        mirrored = lively * cv2.blur(mirrored, (5, 11)) + (1 - lively) * mirrored
        shine = scene.reflections * lively + 0.6 * (1 - lively)
        water = (1 - shine) * WATER_GREY + shine * 0.8 * mirrored
        if scene.visible_bed:
            water += scene.visible_bed * sample(self._fine, along_m / 0.05 + 99, across_m / 0.05)
        # A pixel averages over the waves that it covers; those that are left tilt the mirror.
        resolved = 1 / (1 + (1.5 * _rate_per_px(range_m) / scene.ripple_length_m) ** 2)
        tilt = cv2.Sobel(mirrored, cv2.CV_32F, 0, 1, scale=0.05 * min(scene.ripples, 5)) * shine
        ripple_gain = (scene.ripples * resolved + tilt) * (0.03 + 0.97 * lively)

        swaying = []
        if scene.standing_waves:
            # A wave stands where it runs upstream as fast as the water runs down.
            length_m = float(np.clip(2 * np.pi * scene.velocity_m_s**2 / GRAVITY_M_S2, 0.5, 4.0))
            phase = 2 * np.pi * along_m / length_m + 1.5 * self._pattern(along_m, across_m, 2.5)
            height = scene.standing_waves * lively * _ramp(0.7 + self._pattern(across_m, along_m, 3.0)) * 1.6
            water += height * np.cos(phase)
            surge = 0.3 * wetness * height
            swaying.append((0.7, surge * np.sin(phase), surge * self._pattern(along_m, across_m, 0.8)))
        if scene.plants:
            land, sway = self._plant(land)
            swaying += [(hz, (1 - wetness) * cos, (1 - wetness) * sin) for hz, cos, sin in sway]

        range_m = np.minimum(range_m, self._ground.range_m)
        gain = np.full_like(land, scene.light) * (1 - 0.25 * self._off_axis**2)
        if night:
            lamp_m = 1.1 * np.hypot(scene.width_m / 2 - eye_across_m, eye_height_m - scene.level_m)
            gain *= 1.3 / (1 + (range_m / float(lamp_m)) ** 2) * np.exp(-2 * self._off_axis**2)
        elif scene.shadows:
            x_m, y_m = range_m * self._rays[0], range_m * self._rays[1]
            shade = 3 * self._pattern(x_m, y_m, 1.6)
            gain *= 1 - scene.shadows * _ramp(shade)
            fringe = 20 * scene.shadows * _ramp(1 - np.abs(2 * shade - 1))
            swaying.append(
                (0.45, fringe * self._pattern(y_m, x_m, 1.0), fringe * self._pattern(x_m, y_m, 0.7))
            )
        clear = np.exp(-3 * range_m / (scene.visibility_m or np.inf))
        return Stage(
            land=land,
            water=water,
            submerged_px=submerged_px,
            wetness=wetness,
            lapping_px=scene.lapping_m * lively.clip(0.1) / self._height_m_px,
            across_m=across_m,
            along_m=along_m,
            speed_m_s=speed_m_s,
            foam_gain=scene.foam * lively,
            ripple_gain=ripple_gain,
            swaying=swaying,
            gain=gain * clear,
            haze=FOG_GREY * scene.light * (0.4 if night else 1.0) * (1 - clear),
        )

    def _pattern(self, x_m: np.ndarray, y_m: np.ndarray, size_m: float) -> np.ndarray:
        """Smooth blobs of unit variance, fixed to the ground."""
        return sample(self._smooth, x_m * (12 / size_m) + 100 * size_m, y_m * (12 / size_m))

    def _paint(self, hits: Hits, level_m: float | None = None) -> np.ndarray:
        """The brightness of the ground; with a level, its wet mark too."""
        grey, contrast = BANKS[self.scene.bank]
        cell_m = self.scene.width_m / 300
        grain = sample(self._fine, hits.along_m / cell_m + 0.3 * hits.over_m / cell_m, hits.over_m / cell_m)
        paint = grey + contrast * grain + (2 + contrast / 4) * self._pattern(hits.along_m, hits.over_m, 1.5)
        if self.scene.bank == "concrete":
            paint *= 1 - 0.3 * _ramp(1.5 - np.abs(hits.along_m % 4 - 2.6) / 0.03)  # joints
        if level_m is not None and self.scene.wet_mark_m:
            paint[hits.height_m < level_m + self.scene.wet_mark_m] *= 0.6
        wooded = hits.height_m > max(self.scene.section[0][1], self.scene.section[-1][1]) + 0.3
        leaves = 65 + 18 * grain + 18 * self._pattern(hits.over_m, hits.along_m, 1.1)
        return np.where(hits.sky, np.float32(SKY_GREY), np.where(wooded, leaves, paint))

    def _lanes(self, across_m: np.ndarray, level_m: float) -> tuple[np.ndarray, np.ndarray]:
        """The water's speed, and its liveliness: 0 in a mirror-still margin, 1 in the open."""
        scene, cos_skew = self.scene, self.valley.cos_skew
        chainage_m, step_m = np.linspace(0, scene.width_m, 4096, retstep=True)
        speed_m_s = scene.surface_velocity_m_s(chainage_m, level_m) / cos_skew
        lively = np.ones_like(speed_m_s)
        if scene.calm_margin_m:
            wet = np.pad(scene.depth_m(chainage_m, level_m) > 0, 1).astype(np.uint8)[None, :]
            offshore_m = cv2.distanceTransform(wet, cv2.DIST_L1, 3)[0, 1:-1] * step_m
            lively = _ramp(2 * offshore_m / scene.calm_margin_m - 1)
        lane = np.clip(across_m / float(cos_skew * step_m) + 0.5, 0, 4095).astype(np.intp)
        return speed_m_s.astype(np.float32)[lane], lively.astype(np.float32)[lane]

    def _plant(self, land: np.ndarray) -> tuple[np.ndarray, list[tuple[float, np.ndarray, np.ndarray]]]:
        """Clumps of stems on the banks, and how their picture changes as gusts bend them."""
        along_m, over_m = self._ground.along_m, self._ground.over_m
        cover = _ramp(4 * self._clumps + 0.5) * ~self._ground.sky
        stems, bent = (sample(self._fine, along_m / 0.02 + shift, over_m / 0.12) for shift in (0, 1.5))
        sway = 22 * cover * (bent - stems)
        gust = 3 * self._pattern(over_m, along_m, 2.2)
        gusts = [
            (hz, sway * np.cos(turn * gust), sway * np.sin(turn * gust))
            for hz, turn in ((0.6, 1), (1.37, -2))
        ]
        return land + cover * (80 + 22 * stems - land), gusts
