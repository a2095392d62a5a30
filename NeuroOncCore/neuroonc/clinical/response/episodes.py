"""How events and the reader divide a course into episodes, each with its baseline."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta

from neuroonc.clinical.course import Event, EventKind, History
from neuroonc.clinical.response.criteria import Criteria
from neuroonc.clinical.response.radiotherapy import ADJUVANT_DAYS, awaited_end, dates_of
from neuroonc.clinical.timing import stage_from_dates
from neuroonc.labels import Stage

PRE_TREATMENT_DAYS = 28  # an older scan does not show what the treatment started from
STARTS = {
    EventKind.SURGERY: "surgery",
    EventKind.RADIOTHERAPY_END: "end of radiotherapy",
    EventKind.NEW_TREATMENT: "new treatment",
}


@dataclass
class Span:
    """One episode's visits. The scan before a new treatment is a baseline, yet keeps its earlier call."""

    baseline: date
    opened_by: Event | None
    visits: list[date] = field(default_factory=list)  # those that get their call here


def baselines(
    dates: Sequence[date], resets: Collection[date], criteria: Criteria, history: History
) -> list[date | None]:
    """The baseline that each visit is called against; None where it gets no call."""
    found = {day: span.baseline for span in spans(dates, resets, criteria, history) for day in span.visits}
    return [found.get(day) for day in dates]


def stage_on(day: date, events: Iterable[Event]) -> Stage:
    ordered = _in_order(events)
    if ordered and ordered[0].kind == EventKind.SURGERY and day < ordered[0].date:
        return Stage.BEFORE
    past = [surgery for surgery in dates_of(EventKind.SURGERY, ordered) if surgery <= day]
    return stage_from_dates(past[-1].isoformat(), day.isoformat()) if past else Stage.FOLLOW_UP


def spans(
    dates: Sequence[date], resets: Collection[date], criteria: Criteria, history: History
) -> list[Span]:
    divider = _Divider(criteria, history)
    events = sorted(_in_order(history.events), key=_first_day_after)
    for day in dates:
        while events and _first_day_after(events[0]) <= day:
            divider.pass_event(events.pop(0))
        divider.add_visit(day, reset=day in resets)
    return [span for span in divider.spans if span.visits]


def why_no_baseline(day: date, criteria: Criteria, history: History) -> str | None:
    """Why a scan on this day cannot open an episode, unless the reader says so."""
    if day in dates_of(EventKind.SURGERY, history.events):
        return "a scan on the day of surgery may be from before or after it"
    if criteria.baseline_after_radiotherapy and (end := awaited_end(day, history)):
        return f"the baseline is the first scan after the radiotherapy that ended on {end}"
    first = next(iter(_in_order(history.events)), None)
    if first and day < first.date and _closes(first, criteria):
        return f"the first baseline follows the {STARTS[first.kind]} on {first.date}"
    return None


@dataclass
class _Divider:
    criteria: Criteria
    history: History
    spans: list[Span] = field(default_factory=list)
    current: Span | None = None
    opening: Event | None = None  # it closed the last episode, and the next has no baseline yet

    def pass_event(self, event: Event) -> None:
        if event.kind == EventKind.NEW_TREATMENT:
            self._start_treatment(event)
        elif _closes(event, self.criteria):
            self.current, self.opening = None, self._surgery_behind(event) or event

    def add_visit(self, day: date, *, reset: bool) -> None:
        if reset or not (self.current or why_no_baseline(day, self.criteria, self.history)):
            self._open(day, self.opening)
        if self.current:
            self.current.visits.append(day)

    def _start_treatment(self, event: Event) -> None:
        if not self.current:
            if not awaited_end(event.date, self.history) or not self.opening:
                self.opening = event
            return
        last = self.current.visits[-1] if self.current.visits else self.current.baseline
        if (event.date - last).days > PRE_TREATMENT_DAYS:
            self.current, self.opening = None, event
        elif last == self.current.baseline:
            self.current.opened_by = event
        else:
            self._open(last, event)

    def _surgery_behind(self, event: Event) -> Event | None:
        """Time to progression runs from a surgery, also where its radiotherapy sets the baseline."""
        surgery = self.opening if self.opening and self.opening.kind == EventKind.SURGERY else None
        adjuvant = surgery and (event.date - surgery.date).days <= ADJUVANT_DAYS
        return surgery if adjuvant and event.kind == EventKind.RADIOTHERAPY_END else None

    def _open(self, baseline: date, event: Event | None) -> None:
        self.current, self.opening = Span(baseline, event), None
        self.spans.append(self.current)


def _closes(event: Event, criteria: Criteria) -> bool:
    if event.kind == EventKind.RADIOTHERAPY_END:
        return criteria.baseline_after_radiotherapy
    return event.kind == EventKind.SURGERY


def _first_day_after(event: Event) -> date:
    """A scan on the day that a treatment starts is its pre-treatment scan."""
    return event.date + timedelta(days=event.kind == EventKind.NEW_TREATMENT)


def _in_order(events: Iterable[Event]) -> list[Event]:
    return sorted(events, key=lambda event: (event.date, list(STARTS).index(event.kind)))
