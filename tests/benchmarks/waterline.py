"""The level from the camera, scored on folders of clips and on fresh simulated banks.

python -m tests.benchmarks.waterline [FOLDER...] [--scenes 150] [--first-seed 3000] [--size 640x360] [--easy]

Each subfolder of a FOLDER holds clip.mp4, site.yaml and a reference.json with level_m.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np

from bankside.geometry.calibration import load_calibration
from bankside.pipeline.clip import watch
from bankside.simulation.files import write_clip, write_site
from bankside.simulation.random_scenes import random_hard_banks, random_scene
from bankside.site.loading import load_site
from bankside.velocimetry.classifier import Classifier
from bankside.video.files import read_clip

CLASSIFIER = Classifier()


def read_folder(folder):
    """As `measure` does it."""
    calibration = load_calibration(load_site(folder / "site.yaml"))
    return watch(read_clip(folder / "clip.mp4"), calibration, None, CLASSIFIER).level


def score_clips(folders):
    print("| clip | error, cm | uncertainty, cm |\n|---|---|---|")
    for folder in folders:
        true_m = json.loads((folder / "reference.json").read_text())["level_m"]
        found = read_folder(folder)
        cells = (
            f"{100 * (found.level_m - true_m):+.1f} | {100 * found.uncertainty_m:.1f}"
            if found
            else "refused |"
        )
        print(f"| {folder.name} | {cells} |")


def score_scenes(scenes):
    answers = []
    for scene in scenes:
        with tempfile.TemporaryDirectory() as name:
            write_site(scene, Path(name))
            write_clip(scene, Path(name) / "clip.mp4")
            found = read_folder(Path(name))
        if found:
            answers.append((abs(found.level_m - scene.level_m), found.uncertainty_m))
    print(f"{len(answers)} of {len(scenes)} scenes answered")
    if answers:
        errors_cm, uncertainties_cm = 100 * np.transpose(answers)
        print(
            f"error: median {np.median(errors_cm):.1f} cm, worst {errors_cm.max():.1f} cm; "
            f"within 5 cm: {(errors_cm <= 5).sum()}; "
            f"within the uncertainty: {(errors_cm <= uncertainties_cm).sum()}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--scenes", type=int, default=150)
    parser.add_argument(
        "--first-seed", type=int, default=3000, help="the limits were chosen on seeds below this"
    )
    parser.add_argument("--size", default="640x360")
    parser.add_argument("--easy", action="store_true", help="rough, bare banks")
    arguments = parser.parse_args()
    if arguments.folders:
        score_clips(sorted(path.parent for folder in arguments.folders for path in folder.glob("*/clip.mp4")))
    draw = random_scene if arguments.easy else random_hard_banks
    size = tuple(map(int, arguments.size.split("x")))
    score_scenes([draw(arguments.first_seed + index, size, 4.2) for index in range(arguments.scenes)])


if __name__ == "__main__":
    main()
