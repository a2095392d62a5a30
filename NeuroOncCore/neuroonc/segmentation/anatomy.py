"""The anatomy model, for the ventricles."""

import numpy as np
from scipy import ndimage

from neuroonc.imaging.volume import Volume
from neuroonc.segmentation.preparation import PreparedStudy
from neuroonc.segmentation.runtime import Models, logits

REGIONS = 12  # the model's outputs before the one for the patient's left
VENTRICLES = (1, 2)  # lateral; third and fourth
PAD = 4


def find_ventricles(study: PreparedStudy, models: Models) -> Volume:
    """A mask at 2 mm."""
    brain = study.brain
    coarse = (ndimage.uniform_filter(study.z_scores(study.reference), 3) * brain.values)[::2, ::2, ::2]
    out = logits(models.named("anatomy"), np.pad(coarse, PAD)[None])[:REGIONS, PAD:-PAD, PAD:-PAD, PAD:-PAD]
    return Volume(np.isin(out.argmax(0), VENTRICLES), brain.affine @ np.diag([2, 2, 2, 1]))
