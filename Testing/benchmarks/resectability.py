"""Resectability's time through command, library and panel, and its features on the corpus.

Testing/run --exec python Testing/benchmarks/resectability.py [time|cases]
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import measured, on_large_grid, until_it_changes

LIBRARY = """
import sys
from pathlib import Path
from neuroonc.imaging.study import StudyFiles, find_scans
from neuroonc.workflows.eor import segment_before
from neuroonc.workflows.resectability import predict
predict(segment_before(StudyFiles(find_scans(Path(sys.argv[1])))))
"""


def write_studies(folder):
    from neuroonc.workflows.demo import synthetic_scans
    from support.real import write_study

    scans = synthetic_scans()["pre"]
    write_study(scans, folder / "small/preop")
    write_study({name: on_large_grid(scan) for name, scan in scans.items()}, folder / "large/preop")


def time_panel(study):
    import numpy as np

    import host

    import slicer  # isort: skip
    from neuroonc.measurement.visit import Visit
    from neuroonc.workflows.resectability import predict
    from support.panel import GliomaPanel

    host.load_extension()
    slicer.util.selectModule("GliomaEOR")
    panel, times = GliomaPanel(), {"Run to result": [], "Stroke to numbers": [], "Tick": [], "`predict`": []}
    ui = panel.ui
    panel.load(study)
    start = time.perf_counter()
    panel.run()
    times["Run to result"].append(time.perf_counter() - start)
    panel.click(ui.periventricular_show)
    tumour = panel.segment("pre", "enhancing")
    ui.editor.setActiveEffectByName("Erase")
    for k in np.argsort(tumour.sum((1, 2)))[-7:]:
        host.stroke(ui.editor, tumour & (np.arange(len(tumour)) == k)[:, None, None])
        times["Stroke to numbers"].append(until_it_changes(lambda: ui.headline.text))
        host.click(ui.large)
        times["Tick"].append(until_it_changes(lambda: ui.chance.text))
        visit, start = panel.logic.visits["pre"].visit(), time.perf_counter()
        predict(Visit(visit.outline, visit.evidence))
        times["`predict`"].append(time.perf_counter() - start)
    print("; ".join(f"{name} {statistics.median(seconds):.3f} s" for name, seconds in times.items()))


def time_all():
    with TemporaryDirectory() as temporary:
        subprocess.run([sys.executable, __file__, "write", temporary], check=True)
        small, large, out = (Path(temporary, name) for name in ("small/preop", "large/preop", "out"))
        command = ("-m", "neuroonc", "resectability", "--out", out)
        jobs = {
            "`segment`, 1 mm": ("-m", "neuroonc", "segment", small, "--out", out),
            "`resectability`, the same": (*command, small),
            "Library, the same, nothing written": ("-c", LIBRARY, small),
            "`resectability`, 512 × 512 × 190": (*command, large),
            "`resectability --features`": (*command, "--features", "none"),
        }
        rows = {name: measured(*job, repeats=1) for name, job in jobs.items()}
        unit = next(iter(rows.values()))[0]
        print("| Job | Seconds | Ratio to the first row | Peak memory (GB) |\n|---|---|---|---|")
        for name, (seconds, peak) in rows.items():
            print(f"| {name} | {seconds:.1f} | {seconds / unit:.2f} | {peak:.2f} |", flush=True)
        for study in (small, large):
            subprocess.run([sys.executable, __file__, "panel", study], check=True)


def predicted(case, *, network):
    from neuroonc.imaging.study import StudyFiles
    from neuroonc.labels import OUR_SCHEME
    from neuroonc.workflows.eor import segment_before
    from neuroonc.workflows.resectability import predict
    from support.real import unpack, write_study

    scans, labels, _ = unpack(case)
    scans = scans if network else {sequence: scans[sequence] for sequence in list(scans)[:1]}
    with TemporaryDirectory() as temporary:
        folder = write_study(scans | {"labels": labels}, Path(temporary))
        paths = {sequence: folder / f"{sequence}.nii" for sequence in scans}
        mask = {} if network else {"labels": folder / "labels.nii", "scheme": OUR_SCHEME}
        return predict(segment_before(StudyFiles(paths, **mask), aligned=True))


def score_cases():
    from neuroonc.clinical.resectability import FEATURES
    from neuroonc.reporting.resectability import headline, prediction_json
    from support.real import DATA, VALIDATION

    for case in VALIDATION:
        for source in ("expert", "network"):
            found = predicted(case, network=source == "network")
            names = [name for name, present in found.score.features.items() if present]
            millimetres = list(prediction_json(found)["evidence"].values())[:6]
            print(case.stem, source, headline(found), names, millimetres, found.score.borderline, flush=True)
    cases = sorted((DATA / "corpus/brats").glob("*.npz"))
    scores = [score for case in cases if (score := predicted(case, network=False).score).probability]
    print(f"{len(scores)} of {len(cases)} training cases are in scope, on their expert labels.")
    for name in FEATURES:
        present, borderline = sum(s.features[name] for s in scores), sum(name in s.borderline for s in scores)
        print(f"{name}: present in {present}, borderline in {borderline}")
    print(f"Mean probability {statistics.mean(score.probability for score in scores):.1%}")


if __name__ == "__main__":
    part, *folders = sys.argv[1:] or ["time"]
    {"time": time_all, "cases": score_cases, "write": write_studies, "panel": time_panel}[part](
        *map(Path, folders)
    )
