"""Accuracy and speed of the meningioma outline, for docs/meningioma-outline.md.

Testing/run --exec python Testing/benchmarks/meningioma_outline.py --help
"""

import argparse
from collections import Counter, defaultdict
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from scipy import ndimage

from benchmarks import meningioma_outline_cases as cases
from benchmarks import meningioma_outline_rivals as rivals
from benchmarks.timing import on_large_grid, seconds
from neuroonc.errors import InputError
from neuroonc.imaging.files import read_volume
from neuroonc.imaging.sequences import Sequence
from neuroonc.imaging.volume import Volume
from neuroonc.segmentation.meningioma.click import outline, survey
from neuroonc.segmentation.meningioma.head import Head
from neuroonc.segmentation.meningioma.hints import Hints
from neuroonc.synthetic.meningioma import synthetic_meningioma
from support.geometry import dice
from support.pasted import clicks_in, overlap

POOR = 0.7
COMPARED = 18
CLASSICAL = (rivals.threshold, rivals.region_growing, rivals.watershed)


def report(scores):
    for name, values in scores.items():
        values = np.array(values)
        print(
            f"{name:34} n {len(values):3}  mean {values.mean():.3f}  median {np.median(values):.3f}  "
            f"0.85 or more {np.mean(values >= 0.85):4.0%}  under {POOR} {np.sum(values < POOR):3}"
        )


def clicked(head, click):
    """The outline and its doubts; no outline if the click is refused."""
    try:
        found = survey(head, Hints((click,)))
    except InputError:
        return None, []
    return outline(found), found.doubts


def without_t1(head, brain=None):
    return Head(head.grid, {"t1c": head.maps["t1c"], "brain": brain or head.maps["brain"]})


def pasted(options):
    scores, ratios, poor = defaultdict(list), [], Counter()
    for site, head, truth, clicks in cases.pasted_cases(options.tuning):
        for click in clicks:
            mask, doubts = clicked(without_t1(head), click)
            score = overlap(mask, truth) if mask else 0
            scores["T1c alone"].append(score)
            scores[f"  {site}"].append(score)
            ratios += [mask.ml / truth.ml] if mask else []
            poor[
                "poor" if score < POOR else "good", "doubted" if doubts else "silent" if mask else "refused"
            ] += 1
        brain = head.maps["brain"]
        cut = brain.with_values(brain.values & ~ndimage.maximum_filter(truth.on(brain.grid).values, 3))
        for name, variant in (
            ("with plain T1", head),
            ("tumour cut from the brain mask", without_t1(head, cut)),
        ):
            mask, _ = clicked(variant, clicks[0])
            scores[name].append(overlap(mask, truth) if mask else 0)
    report(dict(sorted(scores.items())))
    print("volume over true volume, quartiles:", np.percentile(ratios, [25, 50, 75]).round(3), dict(poor))


def refusals(options):
    refused = defaultdict(list)
    for head, places in cases.plain_cases(options.tuning):
        for name, point in places.items():
            mask, doubts = clicked(without_t1(head), point)
            refused[name].append(mask is None)
            if mask:
                print(f"accepted in {name}: {mask.ml:.1f} ml, {len(doubts)} doubts")
    print({name: f"{sum(answers)} of {len(answers)}" for name, answers in refused.items()})


def compare(_):
    scores = defaultdict(list)
    for _, head, truth, (click, _) in islice(cases.pasted_cases(tuning=True), COMPARED):
        t1c = head.maps["t1c"]
        given = t1c.values, t1c.grid.indices(np.array(click)), head.maps["brain"].values
        core = t1c.with_values(rivals.ensemble(*given))
        t1c = t1c.on(t1c.grid.clip(truth.grid.padded(25)))
        given = t1c.values, t1c.grid.indices(np.array(click)), head.maps["brain"].on(t1c.grid).values
        masks = {method.__name__: method(*given) for method in CLASSICAL}
        masks["ensemble"] = core.on(t1c.grid).values
        core = ndimage.binary_dilation(masks["ensemble"], iterations=2)
        masks["threshold within ensemble"] = masks["threshold"] & core
        masks["surface guided by ensemble"] = (
            rivals.surface(*given[:2], masks["ensemble"] if core.any() else given[2]) > 0
        )
        for name, mask in masks.items():
            native = t1c.with_values(mask).cropped(2)
            native = native.on(head.grid.clip(native.grid), linear=True)
            scores[name].append(overlap(native.with_values(native.values > 0.5), truth))
        mask, _ = clicked(without_t1(head), click)
        scores["wizard"].append(overlap(mask, truth) if mask else 0)
    report(scores)


def slices(options):
    scores, drawn = defaultdict(list), []
    for number, image, truth, click in cases.slices(
        options.pictures, options.borders, options.folds, options.tuning
    ):
        for method in (*CLASSICAL, rivals.surface):
            found = method(image, click, np.zeros(image.shape, bool))
            found = found - np.float32(0.5) if found.dtype == bool else found
            mask = cv2.resize(found, truth.shape) > 0
            scores[method.__name__].append(dice(mask, truth))
        drawn.append((scores["surface"][-1], number, cv2.resize(image, truth.shape), truth, mask))
    report(scores)
    worst = sorted(drawn)[:40]
    print("worst:", ", ".join(f"{number} ({score:.2f})" for score, number, *_ in worst))
    options.out.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(options.out / "worst-slices.png"), contact_sheet(worst))


def contact_sheet(rows):
    """The published outline in green and ours in red."""
    tiles = []
    for score, number, image, *masks in rows:
        tile = cv2.cvtColor(np.clip(0.8 * image, 0, 255).astype(np.uint8), cv2.COLOR_GRAY2BGR)
        for mask, colour in zip(masks, ((0, 255, 0), (0, 0, 255)), strict=True):
            contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
            cv2.drawContours(tile, contours, -1, colour)
        tile = cv2.getRectSubPix(tile, (240, 240), np.argwhere(masks[0]).mean(0)[::-1].round().tolist())
        tiles.append(cv2.putText(tile, f"{number}: {score:.2f}", (4, 18), 0, 0.6, (0, 255, 255)))
    return np.vstack([np.hstack(tiles[first : first + 8]) for first in range(0, len(tiles), 8)])


def case(options):
    head, truth = cases.head_from({Sequence.T1C: read_volume(options.t1c)}), read_volume(options.mask)
    truth = truth.with_values(truth.values > 0).cropped()
    for click in clicks_in(truth, 10, np.random.default_rng(0)):
        mask, doubts = clicked(head, click)
        result = f"Dice {overlap(mask, truth):.3f}, {mask.ml:.2f} of {truth.ml:.2f} ml" if mask else "refused"
        print(np.round(click, 1), result, *doubts)


def speed(_):
    patient = synthetic_meningioma()
    scan = Volume.from_sitk(patient.scans["t1c"])
    for name, t1c in (("1 mm", scan), ("512 × 512 × 190", on_large_grid(scan))):
        print(name, time_steps(cases.head_from({Sequence.T1C: t1c}), patient.click))


def time_steps(head, click):
    found, t1c = survey(head, Hints((click,))), head.maps["t1c"]
    given = t1c.values, t1c.grid.indices(np.array(click)), head.maps["brain"].values
    whole, networks = seconds(lambda: clicked(head, click)), seconds(lambda: rivals.ensemble(*given))
    return (
        f"click to outline {whole:.2f} s, slider {seconds(lambda: outline(found, found.limits[0])):.3f} s, "
        f"ensemble on a box {networks:.2f} s ({networks / whole:.1f} times as long)"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    jobs = parser.add_subparsers(required=True)
    paths = {slices: ("pictures", "borders", "folds", "out"), case: ("t1c", "mask")}
    for job in (pasted, refusals, compare, slices, case, speed):
        command = jobs.add_parser(job.__name__)
        command.set_defaults(job=job)
        for name in paths.get(job, ()):
            command.add_argument(name, type=Path)
        if job in (pasted, refusals, slices):
            command.add_argument(
                "--tuning", action="store_true", help="the half that the method was tuned on"
            )
    options = parser.parse_args()
    options.job(options)


if __name__ == "__main__":
    main()
