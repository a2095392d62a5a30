"""Where a scan lies in relation to radiotherapy."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from neuroonc.clinical.course import Event, EventKind, History
from neuroonc.clinical.response.criteria import Criteria
from neuroonc.clinical.response.wording import days

ADJUVANT_DAYS = 140  # radiotherapy that ends this soon after surgery belongs to it


@dataclass(frozen=True)
class Window:
    """Why a sign of progression may be an effect of radiotherapy."""

    why: str
    certain: bool = True  # False if radiotherapy is unknown


def dates_of(kind: EventKind, events: Iterable[Event]) -> list[date]:
    return sorted(event.date for event in events if event.kind == kind)


def last_end(day: date, history: History) -> date | None:
    ends = dates_of(EventKind.RADIOTHERAPY_END, history.events)
    return max((end for end in ends if end <= day), default=None)


def awaited_end(day: date, history: History) -> date | None:
    """The end of radiotherapy, if the day lies between a surgery and that surgery's radiotherapy."""
    end = next((end for end in dates_of(EventKind.RADIOTHERAPY_END, history.events) if end > day), None)
    if end is None:
        return None
    surgeries = [surgery for surgery in dates_of(EventKind.SURGERY, history.events) if surgery <= end]
    since = surgeries[-1] if surgeries else day
    previous_end = last_end(day, history)
    first_since = previous_end is None or (previous_end < since and bool(surgeries))
    return end if since <= day and first_since and (end - since).days <= ADJUVANT_DAYS else None


def window_on(day: date, criteria: Criteria, history: History) -> Window | None:
    if criteria.window_days is None:
        return None
    if awaited := awaited_end(day, history):
        return Window(f"radiotherapy did not end until {awaited}")
    if end := last_end(day, history):
        elapsed = (day - end).days
        inside = elapsed <= criteria.window_days
        return Window(f"radiotherapy ended only {days(elapsed)} earlier") if inside else None
    if history.no_recent_radiotherapy:
        return None
    return Window("it is unknown whether radiotherapy ended in the 12 weeks before", certain=False)
