"""The tumour ensemble, and the steps from its probabilities to labels."""

from collections.abc import Callable

import numpy as np
from scipy import special

from neuroonc.imaging.morphology import without_islands
from neuroonc.imaging.sequences import Sequence
from neuroonc.imaging.volume import Grid, Volume, bounding_box
from neuroonc.labels import Label, Stage
from neuroonc.measurement.votes import Votes, pack_votes
from neuroonc.segmentation.preparation import PreparedStudy
from neuroonc.segmentation.runtime import Models, logits

STAGE_INPUT = {Stage.BEFORE: -1.0, Stage.FOLLOW_UP: 1.0, Stage.EARLY: 2.5}
ISLAND_ML = {Stage.BEFORE: 0.25, Stage.FOLLOW_UP: 0.05, Stage.EARLY: 0.05}  # Zanier 2023


def segment_tumour(
    study: PreparedStudy, stage: Stage, models: Models, on_member: Callable[[int, int], None]
) -> tuple[Volume, Votes]:
    """Labels in a box of the study's own grid, and what each member alone would have outlined."""
    brain = study.brain
    channels = np.stack([*map(study.z_scores, Sequence), brain.values * np.float32(STAGE_INPUT[stage])])
    # Enhancement cannot be seen without contrast, and there is no cavity before surgery.
    possible = np.array([Sequence.T1C in study.scans, True, True, stage is not Stage.BEFORE])
    allowed = brain.values & possible[:, None, None, None]
    mean, votes = np.zeros(allowed.shape, np.float32), np.zeros(brain.values.shape, np.uint32)
    for number, member in enumerate(models.members, 1):
        on_member(number, len(models.members))
        probability = special.expit(logits(member, channels)) * allowed
        mean += probability / len(models.members)
        votes |= pack_votes(to_labels(probability, brain.grid, ISLAND_ML[stage]), number)
    labels = _on_input_grid(mean, brain, study.grid, ISLAND_ML[stage])
    return labels, Votes.collect(labels, brain.with_values(votes), study.grid, len(models.members))


def to_labels(probability: np.ndarray, grid: Grid, island_ml: float) -> np.ndarray:
    """Cut [enhancing, core, whole, cavity] at one half, drop each region's islands, and nest the regions."""
    enhancing, core, whole, cavity = (without_islands(p > 0.5, grid, island_ml) for p in probability)
    labels = whole * np.uint8(Label.OEDEMA)
    labels[core] = Label.NECROSIS
    labels[cavity] = np.where(
        core[cavity] & (probability[1][cavity] > probability[3][cavity]), Label.NECROSIS, Label.CAVITY
    )
    labels[enhancing] = Label.ENHANCING
    return labels


def _on_input_grid(probability: np.ndarray, brain: Volume, grid: Grid, island_ml: float) -> Volume:
    """Probabilities are interpolated before the cut: resampled labels would have the 1 mm grid's steps."""
    found = brain.grid.part(bounding_box(probability.max(0) > 0.5, 2))
    box = grid.clip(found)
    native = np.stack([brain.with_values(p).on(box, linear=True).values for p in probability])
    return Volume(to_labels(native, box, island_ml), box.affine).cropped()
