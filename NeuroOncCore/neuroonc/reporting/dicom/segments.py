"""A visit's labels and lesions as the segments of a SEG, each with an identity that lasts."""

import uuid
from dataclasses import dataclass

import numpy as np

from neuroonc.imaging.dicom.codes import LABEL_CODES, NEOPLASM, NON_ENHANCING, PRIVATE, UNION, Code
from neuroonc.imaging.volume import Volume
from neuroonc.labels import Label, Region
from neuroonc.reporting.dicom.source import Source, derived_uid
from neuroonc.reporting.styles import STYLES
from neuroonc.reporting.summary import Item, VisitSummary

MAX_LESIONS = 30  # each segment costs a whole frame for every slice that it touches
MENINGIOMA = "meningioma"
PROPOSAL = Code("PROPOSAL", PRIVATE, "Proposed new lesion, not accepted and not counted")
PLACEHOLDER = Code("PLACEHOLDER", PRIVATE, "Outline from another visit, not a finding of this one")
KIND_NAMES = {Region.CORE.value: " (core)", Region.WHOLE.value: " (whole)"}
NEEDS = {Label.ENHANCING: Region.ENHANCING, Label.NECROSIS: Region.CORE, Label.OEDEMA: Region.WHOLE}


@dataclass(frozen=True)
class Identity:
    name: str
    uid: str


@dataclass(frozen=True, eq=False)
class Segment:
    title: str
    mask: Volume  # in a box of the source's grid
    code: Code
    modifier: Code | None  # gives the importer the label that `code` does not
    colour: list[float]
    identity: Identity
    unmeasured: str | None = None  # why its size means nothing
    item: Item | None = None


def segments_of(visit: VisitSummary, source: Source, identities: dict[str, Identity]) -> list[Segment]:
    """The lesions, then what remains of each label. `identities` gains the lesions that are first seen."""
    labels = source.placed([visit.labels])
    remaining, segments = labels.values.copy(), []
    masks = {item: source.placed(item.masks) for item in visit.items}
    for item, mask in masks.items():
        if item.name not in identities:
            identities[item.name] = _lesion_identity(item, mask, source)
    for item in listed(visit):
        segments.append(_lesion(item, masks[item], identities[item.name], visit))
        if segments[-1].modifier != UNION:
            remaining[masks[item].on(labels.grid).values] = 0
    for label in LABEL_CODES:
        if (mask := labels.with_values(remaining == label).cropped()).values.any():
            segments.append(_remainder(label, mask, visit, source))
    if visit.non_enhancing and visit.non_enhancing.values.any():
        mask, title = source.placed([visit.non_enhancing]), "Non-enhancing tumour"
        colour = STYLES["non_enhancing"].colour
        segments.append(Segment(title, mask, NON_ENHANCING, UNION, colour, identity_of(title, source)))
    if not segments:  # a SEG must have a segment and a frame
        nothing, title = labels.with_values(remaining > 0).cropped(), "Nothing outlined"
        code, colour = LABEL_CODES[Label.ENHANCING], STYLES["enhancing"].colour
        segments.append(Segment(title, nothing, code, None, colour, identity_of(title, source)))
    return segments


def listed(visit: VisitSummary) -> list[Item]:
    """The lesions that get a segment. However small, one that a call rests on does."""
    decisive = sorted(visit.items, key=lambda item: not {"target", "new"} & set(item.remarks))
    return [item for item in visit.items if item in decisive[:MAX_LESIONS]]


def placeholder(visit: VisitSummary) -> str | None:
    return None if visit.edited else visit.record.placeholder


def identity_of(name: str, source: Source, *marks: object) -> Identity:
    """`marks` tell it from all else on this series; without them, its name does."""
    uid = derived_uid(source.study.PatientID, source.study.StudyInstanceUID, source.uid, *marks or [name])
    return Identity(f"{name} {uuid.UUID(int=int(uid.split('.')[-1])).hex[:8]}", uid)


def _lesion_identity(item: Item, mask: Volume, source: Source) -> Identity:
    """By one voxel of it, because names are dealt anew in each run.

    The voxel with the least hash lies in no other lesion, and few edits take it away.
    """
    indices = np.rint(source.grid.indices(mask.points())).astype(int)
    flat = np.ravel_multi_index(tuple(indices.T), source.grid.shape).astype(np.uint64)
    voxel = flat[np.argmin(flat * np.uint64(0x9E3779B97F4A7C15))]
    return identity_of(f"Lesion {item.name}", source, str(item.kind), int(voxel))


def _lesion(item: Item, mask: Volume, identity: Identity, visit: VisitSummary) -> Segment:
    enhancing, union = LABEL_CODES[Label.ENHANCING], item.kind in KIND_NAMES
    title = f"Lesion {item.name}{KIND_NAMES.get(item.kind, '')}"
    code = NEOPLASM if union or item.kind == MENINGIOMA else enhancing
    unmeasured = None if item.kind == MENINGIOMA else visit.record.unmeasured.get(Region(item.kind))
    if why := placeholder(visit):
        title, code, unmeasured = f"Placeholder: {title}", PLACEHOLDER, why
    elif "proposal" in item.remarks:
        title, code = f"Proposal, not counted: {title}", PROPOSAL
    elif unmeasured:
        title = f"Not measured: {title}"
    modifier = UNION if union else None if code == enhancing else enhancing
    style = "disagreement" if code in (PROPOSAL, PLACEHOLDER) else "non_enhancing" if union else "enhancing"
    return Segment(title, mask, code, modifier, STYLES[style].colour, identity, unmeasured, item)


def _remainder(label: Label, mask: Volume, visit: VisitSummary, source: Source) -> Segment:
    name, colour = STYLES[label.name.lower()]
    if label is Label.ENHANCING and any(item.kind not in KIND_NAMES for item in visit.items):
        name = "Other enhancement"
    unmeasured = placeholder(visit) or (visit.record.unmeasured.get(NEEDS[label]) if label in NEEDS else None)
    title = f"Not measured: {name}" if unmeasured else name
    return Segment(title, mask, LABEL_CODES[label], None, colour, identity_of(name, source), unmeasured)
