"""What the reader has entered about each tumour, and which one is in hand."""

from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

from neuroonc.clinical.meningioma import Answers
from neuroonc.errors import InputError
from neuroonc.measurement.meningioma import MAX_TUMOURS, Origin
from neuroonc.measurement.radiomics import Features
from neuroonc.segmentation.meningioma.hints import Hints
from NeuroOncSlicer.state import State


@dataclass(frozen=True)
class Entry:
    number: int
    hints: Hints = field(default_factory=Hints)
    threshold: float | None = None  # None: the automatic one
    origin: Origin = field(default_factory=Origin)
    answers: Answers = field(default_factory=Answers)
    features: Features = field(default_factory=Features)
    features_of: list[str] = field(
        default_factory=list
    )  # the outline and the settings that they were made from


class Tumours:
    def __init__(self, state: State) -> None:
        self._state = state

    @property
    def entries(self) -> list[Entry]:
        """There is always one, so that there is one to click for."""
        return [_entry(**stored) for stored in self._state.get("tumours", [])] or [Entry(1)]

    @property
    def current(self) -> Entry:
        entries = self.entries
        return next((each for each in entries if each.number == self._state.get("current")), entries[0])

    def select(self, number: int) -> None:
        self._state.set("current", number)

    def add(self) -> None:
        entries = self.entries
        if len(entries) >= MAX_TUMOURS:
            raise InputError(f"The limit is {MAX_TUMOURS} tumours.")
        number = min({*range(1, MAX_TUMOURS + 1)} - {each.number for each in entries})
        self.set_all([*entries, Entry(number)])
        self.select(number)

    def update(self, number: int, **changes: Any) -> None:
        self.set_all([replace(each, **changes) if each.number == number else each for each in self.entries])

    def answer(self, **changes: Any) -> None:
        """For the current tumour: the fields of Answers."""
        self.update(self.current.number, answers=replace(self.current.answers, **changes))

    def set_all(self, entries: list[Entry]) -> None:
        self._state.set("tumours", [asdict(each) for each in sorted(entries, key=lambda each: each.number)])


def restored_entry(stored: dict[str, Any], features_of: list[str]) -> Entry:
    """From a tumour in result.json."""
    hints = dict(stored["origin"]["settings"])
    answers = {each.name: stored[each.name] for each in fields(Answers)}
    answers["location"] = stored["location"] if stored["location_confirmed"] else None
    plain = {
        "number": stored["number"],
        "threshold": hints.pop("threshold", None),
        "features_of": features_of,
    }
    return _entry(hints, stored["origin"], answers, stored["features"], **plain)


def _entry(hints: dict, origin: dict, answers: dict, features: dict, **plain: Any) -> Entry:
    points: dict[str, Any] = {
        name: None if each is None else tuple(map(tuple, each)) for name, each in hints.items()
    }
    return Entry(
        hints=Hints(**points),
        origin=Origin(**origin),
        answers=Answers(**answers),
        features=Features(**features),
        **plain,
    )
