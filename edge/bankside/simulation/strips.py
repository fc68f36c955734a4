"""Random strips of water with a known current, as a camera and its encoder deliver them."""

from dataclasses import dataclass, replace
from functools import cache

import av
import cv2
import numpy as np

from bankside.simulation.chance import log_uniform
from bankside.simulation.strips_water import (
    FRAMES,
    LINES,
    SAMPLES,
    Pattern,
    Strip,
    amplitudes,
    draw_perlin,
    draw_water,
)

PAPER_SCENES = ("normal", "exposure", "turbulence", "blur", "perlin")
SCENES = (*PAPER_SCENES, "ripples", "empty", "mixed")
FASTEST_SAMPLES = 48  # per frame


@dataclass(frozen=True)
class Recording:
    strip: Strip
    foam: bool
    ripples: bool
    grey: np.ndarray  # (frames, LINES, SAMPLES) uint8


def record(scene: str, frames: int, rng: np.random.Generator) -> Recording:
    def sometimes(chance: float, *always_in: str) -> bool:
        return scene in always_in or (scene in ("mixed", "ripples", "empty") and rng.random() < chance)

    foam = scene != "empty" and (scene != "ripples" or rng.random() < 0.45)
    ripples = scene == "ripples" or (scene == "mixed" and rng.random() < 0.55)
    strip = _strip(rng, blurred=sometimes(0.25, "blur"), still=scene == "ripples" and rng.random() < 0.15)
    patterns = [_foam(strip, rng, turbulent=sometimes(0.3, "turbulence"))] if foam else []
    if ripples:
        patterns.append(_ripples(strip, rng, patterns[0] if foam else None))
    if sometimes(0.45, "turbulence"):
        patterns.append(_standing(strip, rng))
    shake_samples = (
        _wobble(frames + FRAMES, strip.fps, log_uniform(rng, 0.5, 5), rng)
        * log_uniform(rng, 0.03, 1)
        * sometimes(0.2)
    )

    if scene == "perlin":
        strip = replace(strip, across_m_s=0.0)
        grey = 80 * draw_perlin(strip, strip.length_m / log_uniform(rng, 4, 30), frames, rng)
    else:
        amplitude = amplitudes(strip, patterns, rng)
        blocks = range(0, frames, FRAMES)
        grey = np.concatenate(
            [
                draw_water(
                    amplitude,
                    _noise(rng, amplitude.size * 2).view(np.complex64),
                    shake_samples[at : at + FRAMES],
                )
                for at in blocks
            ]
        )[:frames]
    if sometimes(0.3, "exposure"):  # specks of foam and glints on crests
        grey += log_uniform(rng, 0.5, 6) * np.maximum(grey - rng.uniform(0.5, 2) * grey[:8].std(), 0)
    if sometimes(0.15):  # part of the line lies on a bank or in a shadow
        grey *= np.clip(
            (np.linspace(0, 1, SAMPLES, dtype=np.float32) - rng.uniform(0.2, 0.6)) * rng.choice([-9, 9]), 0, 1
        )
    bed = cv2.GaussianBlur(
        _noise(rng, LINES * SAMPLES).reshape(LINES, SAMPLES), (0, 0), log_uniform(rng, 0.6, 8)
    )
    bed *= log_uniform(rng, 0.5, 30) / bed.std()
    grey += bed + np.float32(rng.uniform(60, 150))
    if shake_samples.any():
        grey += np.gradient(bed, axis=1) * shake_samples[:frames, None, None]
    if sometimes(0.25, "exposure"):
        grey *= (
            1
            + log_uniform(rng, 0.01, 0.15)
            * _wobble(frames, strip.fps, log_uniform(rng, 0.1, 2), rng)[:, None, None]
        )
    if scene != "perlin":
        grain = _noise(rng, grey.size).reshape(grey.shape)
        if sometimes(0.25, "exposure"):  # rain and glitter
            grain = grain + log_uniform(rng, 2, 30) * np.maximum(grain - np.float32(rng.uniform(2, 3)), 0)
        if rng.random() < 0.6:
            grain = cv2.GaussianBlur(grain.reshape(-1, SAMPLES), (9, 1), log_uniform(rng, 0.5, 2.5)).reshape(
                grey.shape
            )
        grey += grain * log_uniform(rng, 0.3, 14 if sometimes(0.5, "blur") else 3)
    if sometimes(0.3, "blur"):  # the camera's noise filter smears frames together
        kept = np.float32(rng.uniform(0.2, 0.8))
        for index in range(1, frames):
            grey[index] += kept * (grey[index - 1] - grey[index])
    return Recording(strip, foam, ripples, np.clip(grey + 0.5, 0, 255).astype(np.uint8))


def through_encoder(recordings: list[Recording], rng: np.random.Generator) -> list[Recording]:
    """Stacks equally long recordings into one picture, and sends that through H.264 and back."""
    stack = np.concatenate([recording.grey for recording in recordings], axis=1)
    encoder, decoder = av.VideoCodecContext.create("libx264", "w"), av.VideoCodecContext.create("h264", "r")
    encoder.height, encoder.width, encoder.pix_fmt = *stack.shape[1:], "gray"
    encoder.thread_count = decoder.thread_count = 1
    encoder.options = {
        "preset": "superfast",
        "qp": str(rng.integers(18, 35)),
        "g": str(rng.choice([25, 50])),
        "bf": "0",
    }
    packets = [
        packet for grey in stack for packet in encoder.encode(av.VideoFrame.from_ndarray(grey, "gray"))
    ]
    frames = [frame for packet in [*packets, *encoder.encode(), None] for frame in decoder.decode(packet)]
    for grey, frame in zip(stack, frames, strict=True):
        grey[:] = frame.to_ndarray()[: len(grey)]
    parts = np.split(stack, len(recordings), axis=1)
    return [replace(recording, grey=grey) for recording, grey in zip(recordings, parts, strict=True)]


def _strip(rng: np.random.Generator, *, blurred: bool, still: bool) -> Strip:
    length_m = log_uniform(rng, 2.5, 8) if rng.random() < 0.65 else log_uniform(rng, 0.8, 25)
    fps = float(rng.choice([8, 10, 12.5, 15, 20, 25, 25, 25, 30, 30]))
    step_m = length_m / SAMPLES
    speed_m_s = (
        log_uniform(rng, 0.002, 0.06)
        if still
        else log_uniform(rng, 0.08, min(7.5, FASTEST_SAMPLES * step_m * fps))
    )
    pixel_m = step_m * (log_uniform(rng, 1.2, 6) if blurred else log_uniform(rng, 0.35, 1.5))
    heading_rad = rng.uniform(-0.55, 0.55) if rng.random() < 0.35 else rng.normal(0, 0.04)
    return Strip(
        length_m=length_m,
        width_m=length_m * (0.139 if rng.random() < 0.5 else log_uniform(rng, 0.03, 0.14)),
        fps=fps,
        blur_along_m=pixel_m,
        blur_across_m=pixel_m * log_uniform(rng, 0.4, 5),
        skew=rng.normal(0, 0.25),
        velocity_m_s=speed_m_s * float(rng.choice([-1, 1])),
        across_m_s=speed_m_s * float(np.tan(heading_rad)),
    )


def _foam(strip: Strip, rng: np.random.Generator, *, turbulent: bool) -> Pattern:
    return Pattern(
        contrast=log_uniform(rng, 1, 20),
        size_m=log_uniform(rng, 0.03, 2),
        falloff=rng.uniform(1, 4),
        life_s=log_uniform(rng, 0.3, 2) if turbulent else log_uniform(rng, 0.8, 20),
        scatter=log_uniform(rng, 0.05, 0.3) if turbulent else log_uniform(rng, 0.004, 0.08),
        stretch=log_uniform(rng, 0.7, 3),
    )


def _ripples(strip: Strip, rng: np.random.Generator, foam: Pattern | None) -> Pattern:
    swell = rng.random() < 0.35  # long waves of nearly one length and direction, which look most like foam
    size_m = log_uniform(rng, 0.3, 2) if swell else log_uniform(rng, 0.1, 1.2)
    focused = rng.random() < 0.6
    return Pattern(
        contrast=min(foam.contrast * log_uniform(rng, 0.2, 8), 30) if foam else log_uniform(rng, 1, 20),
        size_m=float(np.clip(size_m, strip.length_m / 60, strip.length_m / 3)),
        falloff=rng.uniform(3.5, 14) if swell else rng.uniform(1.2, 5),
        life_s=log_uniform(rng, 0.6, 20) * (3 if swell else 1),
        scatter=foam.scatter if foam else log_uniform(rng, 0.004, 0.15),
        ripples=True,
        wind_rad=rng.uniform(0, 2 * np.pi)
        if rng.random() < 0.5
        else rng.choice([0, np.pi]) + rng.normal(0, 0.3),
        wind_focus=log_uniform(rng, 2, 40) if swell else log_uniform(rng, 0.5, 6) * focused,
        depth_m=log_uniform(rng, 0.2, 10),
    )


def _standing(strip: Strip, rng: np.random.Generator) -> Pattern:
    """Standing waves, wavering reflections and shadows."""
    size_m = strip.length_m * log_uniform(rng, 0.02, 1)
    return Pattern(
        log_uniform(rng, 0.5, 20), size_m, rng.uniform(1.5, 6), log_uniform(rng, 0.15, 10), carried=0.0
    )


def _wobble(frames: int, fps: float, hertz: float, rng: np.random.Generator) -> np.ndarray:
    cycles = np.outer(np.arange(frames) / fps, hertz * rng.lognormal(0, 0.4, 4)) + rng.random(4)
    return (np.sin(2 * np.pi * cycles).sum(axis=1) / np.sqrt(2)).astype(np.float32)


def _noise(rng: np.random.Generator, count: int) -> np.ndarray:
    """A random stretch of one long table, which is ten times quicker than fresh numbers."""
    table = _noise_table()
    start = 2 * rng.integers((len(table) - count) // 2)
    return table[start : start + count]


@cache
def _noise_table() -> np.ndarray:
    return np.random.default_rng(0).standard_normal(1 << 23, np.float32)
