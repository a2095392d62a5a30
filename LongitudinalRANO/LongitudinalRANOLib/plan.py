"""The visits, events and settings of a series, as the reader has entered them."""

import datetime
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from neuroonc.clinical.course import Call, Clinical, Event, EventKind, Findings, Tumour
from neuroonc.clinical.response.criteria import DEFAULT, Criteria, criteria_named
from neuroonc.errors import InputError
from neuroonc.tables.visits import MAX_VISITS
from NeuroOncSlicer.study_nodes import ROLES, StudyNodes


@dataclass(frozen=True)
class Entry:
    key: str
    date: datetime.date | None = None
    findings: Findings = field(default_factory=Findings)

    @property
    def title(self) -> str:
        return str(self.date or f"Undated {self.key}")


@dataclass(frozen=True)
class Settings:
    criteria: str = DEFAULT
    progression_percent: float | None = None
    response_percent: float | None = None
    tumour: str = Tumour.ENHANCING
    no_recent_radiotherapy: bool = False
    plane: str = "axial"
    across_necrosis: bool = False
    scheme: str | None = None
    aligned: bool = False
    register_visits: bool = True
    meningioma: bool = False

    def checked_criteria(self) -> Criteria:
        criteria = criteria_named(self.criteria, self.progression_percent, self.response_percent)
        criteria.parts_of(Tumour(self.tumour))
        return criteria


class Plan(StudyNodes):
    @property
    def entries(self) -> list[Entry]:
        """By date, the undated last."""
        return [_entry(**stored) for stored in self.state.get("visits", [])]

    def entry(self, key: str) -> Entry:
        return next(entry for entry in self.entries if entry.key == key)

    def key_on(self, day: datetime.date | None) -> str | None:
        return next((entry.key for entry in self.entries if day and entry.date == day), None)

    def add(self, day: datetime.date | None = None, findings: Findings | None = None) -> str:
        if len(self.entries) >= MAX_VISITS:
            raise InputError(f"A series has at most {MAX_VISITS} visits.")
        number = self.state.get("added", 0) + 1
        self._write([*self.entries, Entry(f"visit{number}", day, findings or Findings())])
        self.state.set("added", number)
        return f"visit{number}"

    def remove(self, key: str) -> None:
        self._write([entry for entry in self.entries if entry.key != key])
        for role in ROLES:
            self.assign(key, role, None)
        self.mark_used(key, None)

    def set_date(self, key: str, day: datetime.date) -> None:
        self._write([replace(entry, date=day) if entry.key == key else entry for entry in self.entries])

    def set_findings(self, key: str, **changes: Any) -> None:
        findings = replace(self.entry(key).findings, **changes)
        if findings.override and not findings.override_reason.strip():
            raise InputError("Give your reason first, then choose the call.")
        self._write([replace(each, findings=findings) if each.key == key else each for each in self.entries])

    @property
    def events(self) -> tuple[Event, ...]:
        stored = self.state.get("events", [])
        return tuple(Event(EventKind(kind), datetime.date.fromisoformat(day)) for day, kind in stored)

    def set_events(self, events: set[Event]) -> None:
        self.state.set("events", sorted((str(event.date), event.kind) for event in events))

    @property
    def settings(self) -> Settings:
        return Settings(**self.state.get("settings", {}))

    def set_settings(self, **changes: Any) -> None:
        """Thresholds belong to their criteria, and go with them."""
        settings = self.settings
        if changes.get("criteria", settings.criteria) != settings.criteria:
            settings = replace(settings, progression_percent=None, response_percent=None)
        settings = replace(settings, **changes)
        settings.checked_criteria()
        self.state.set("settings", asdict(settings))

    def _write(self, entries: list[Entry]) -> None:
        days = [entry.date for entry in entries if entry.date]
        if twice := next((day for day in days if days.count(day) > 1), None):
            raise InputError(f"There is a visit on {twice} already.")
        ordered = sorted(entries, key=lambda entry: entry.date or datetime.date.max)
        self.state.set(
            "visits", [asdict(entry) | {"date": entry.date and str(entry.date)} for entry in ordered]
        )


def _entry(key: str, date: str | None, findings: dict[str, Any]) -> Entry:
    return Entry(key, datetime.date.fromisoformat(date) if date else None, findings_of(findings))


def findings_of(findings: dict[str, Any]) -> Findings:
    clinical, override = findings["clinical"], findings["override"]
    typed: dict[str, Any] = findings | {
        "clinical": clinical and Clinical(clinical),
        "override": override and Call(override),
    }
    return Findings(**typed)
