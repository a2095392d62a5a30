"""The current tumour, from its points through a preview to its outline."""

from MeningiomaResectabilityLib.head_nodes import HeadNodes
from MeningiomaResectabilityLib.tumours import Tumours
from neuroonc.clinical.meningioma import Answers
from neuroonc.errors import InputError
from neuroonc.imaging.volume import Volume
from neuroonc.segmentation.meningioma.click import Survey, outline
from neuroonc.segmentation.meningioma.hints import Hints
from neuroonc.workflows.meningioma import Outlined, outlined, settings_of


class Outliner:
    """A survey is not saved with the scene: it takes a second to make again from the points."""

    def __init__(self, nodes: HeadNodes, tumours: Tumours) -> None:
        self._nodes, self._tumours = nodes, tumours
        self.forget()

    def forget(self) -> None:
        self._surveys: dict[int, tuple[Hints, Survey]] = {}
        self._preview: tuple[Survey, float | None, Volume] | None = None

    def set_hints(self, hints: Hints) -> None:
        """Another click starts again from the automatic threshold. Further points keep the reader's."""
        entry = self._tumours.current
        same = hints.include[:1] == entry.hints.include[:1] and hints != Hints()
        self._tumours.update(entry.number, hints=hints, threshold=entry.threshold if same else None)

    def set_threshold(self, threshold: float | None) -> None:
        self._tumours.update(self._tumours.current.number, threshold=threshold)

    @property
    def has_hints(self) -> bool:
        hints = self._tumours.current.hints
        return bool(hints.include or hints.box)

    @property
    def survey(self) -> Survey | None:
        """Of the points as they stand now."""
        entry = self._tumours.current
        hints, found = self._surveys.get(entry.number, (None, None))
        return found if hints == entry.hints else None

    def keep(self, number: int, hints: Hints, found: Survey) -> None:
        self._surveys[number] = hints, found

    def preview(self) -> Volume | None:
        if not (found := self.survey):
            return None
        threshold = self._tumours.current.threshold
        if not self._preview or self._preview[0] is not found or self._preview[1] != threshold:
            self._preview = found, threshold, outline(found, threshold)
        return self._preview[2]

    @property
    def changes_outline(self) -> bool:
        """Whether the points or the threshold differ from those that the outline was made with."""
        entry = self._tumours.current
        made = entry.origin.settings
        if entry.number not in self._nodes.masses() or not made:
            return self.has_hints
        return made != settings_of(entry.hints, entry.threshold)

    @property
    def would_lose_work(self) -> bool:
        """The reader's corrections, or a mask that the reader gave."""
        entry = self._tumours.current
        mass = self._nodes.masses().get(entry.number)
        return bool(
            mass
            and self.changes_outline
            and (mass.digest != entry.origin.digest or not entry.origin.settings)
        )

    def accept(self, *, replace_corrected: bool = False) -> None:
        """The preview becomes the outline. If nothing has changed since the last time, corrections stay."""
        entry, found = self._tumours.current, self.survey
        if not found:
            raise InputError("Click in the tumour first.")
        if not self.changes_outline:
            return
        if self.would_lose_work and not replace_corrected:
            raise InputError("This would replace an outline that you have corrected or given.")
        masks = {number: mass.mask for number, mass in self._nodes.masses().items()}
        earlier = masks.pop(entry.number, None)
        mass, origin = outlined(
            self._nodes.prepared(), entry.hints, found, entry.threshold, [*masks.values()]
        )
        if earlier is not None and not (earlier.on(mass.mask.grid).values & mass.mask.values).any():
            self._tumours.update(entry.number, answers=Answers())  # they were about another tumour
        self.write(entry.number, (mass, origin))

    def write(self, number: int, tumour: Outlined) -> None:
        mass, origin = tumour
        self._nodes.write(number, mass.mask)
        self._tumours.update(number, origin=origin)
