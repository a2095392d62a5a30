"""Which lesions make up the sum at a baseline."""

from collections.abc import Collection, Sequence

from neuroonc.clinical.course import Observation
from neuroonc.clinical.response import wording
from neuroonc.clinical.response.criteria import Criteria, Part
from neuroonc.clinical.response.sizes import is_measurable, size


def choose_targets(
    baseline: Observation, part: Part, chosen: Collection[str], criteria: Criteria
) -> frozenset[str]:
    """The reader's choice, or else the largest measurable lesions."""
    own = [lesion for lesion in baseline.lesions if lesion.enhancing == part.enhancing]
    by_hand = frozenset(lesion.id for lesion in own if lesion.id in chosen)
    if by_hand and part.targets:
        return by_hand
    measurable = [lesion for lesion in own if is_measurable(lesion, baseline.slice_mm, criteria)]
    measurable.sort(key=lambda lesion: (-size(lesion, criteria), lesion.id))
    return frozenset(lesion.id for lesion in measurable[: part.targets])


def target_notes(
    baseline: Observation, parts: Sequence[Part], chosen: Collection[str], criteria: Criteria
) -> list[str]:
    """Where the reader's choice was not followed, or departs from the criteria."""
    if chosen and not any(part.targets for part in parts):
        return [f"The chosen targets are ignored: {criteria.title} counts every lesion."]
    notes, ignored = [], set(chosen)
    for part in (part for part in parts if part.targets):
        own = [one for one in baseline.lesions if one.enhancing == part.enhancing and one.id in chosen]
        ignored -= {lesion.id for lesion in own}
        if small := [one.id for one in own if not is_measurable(one, baseline.slice_mm, criteria)]:
            notes.append(f"Chosen as a target, but not measurable: {wording.lesions(small)}.")
        if part.targets and len(own) > part.targets:
            notes.append(f"{len(own)} targets were chosen where {criteria.title} allows {part.targets}.")
    if ignored:
        notes.append(f"Ignored as a target, being absent from this baseline: {wording.lesions(ignored)}.")
    return notes
