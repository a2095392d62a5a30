"""How long after surgery a scan was made, when either moment may be known only to the day."""

from datetime import date, datetime, time

from neuroonc.errors import InputError
from neuroonc.labels import Stage

LATEST_HOURS = 72  # later, the cavity's wall enhances by itself (Karschnia 2023)
EARLY_STAGE_HOURS = 7 * 24


def hours_after_surgery(surgery: str | None, scan: str | None) -> tuple[float, float] | None:
    """The least and the most that the interval can be; None without both dates."""
    operated, scanned = span_of(surgery, "surgery"), span_of(scan, "scan")
    if not operated or not scanned:
        return None
    least, most = ((b - a).total_seconds() / 3600 for a, b in zip(reversed(operated), scanned, strict=True))
    if most < 0:
        raise InputError("The post-operative scan is dated before the surgery.")
    return max(least, 0), most


def timing_doubt(surgery: str | None, scan: str | None, stage: Stage) -> str | None:
    hours = hours_after_surgery(surgery, scan)
    risk = "so reactive enhancement may imitate a remnant."
    if hours and hours[0] > LATEST_HOURS:
        return f"The scan was made more than {LATEST_HOURS} hours after surgery, {risk}"
    if hours and hours[1] > LATEST_HOURS:
        return (
            f"Without the times of day, the scan may be more than {LATEST_HOURS} hours after surgery, {risk}"
        )
    if not hours and stage is Stage.FOLLOW_UP:
        return f"This is a follow-up scan, {risk}"
    if not hours and surgery:
        return f"The scan's date is not given. It may be more than {LATEST_HOURS} hours after surgery, {risk}"
    return None


def stage_from_dates(surgery: str | None, scan: str | None) -> Stage:
    hours = hours_after_surgery(surgery, scan)
    return Stage.FOLLOW_UP if hours and hours[0] > EARLY_STAGE_HOURS else Stage.EARLY


def span_of(text: str | None, name: str) -> tuple[datetime, datetime] | None:
    if not text or not (text := text.strip()):
        return None
    try:
        if len(text) <= len("2000-01-01"):
            day = date.fromisoformat(text)
            return datetime.combine(day, time.min), datetime.combine(day, time.max)
        moment = datetime.fromisoformat(text).replace(tzinfo=None)
    except ValueError as error:
        raise InputError(f"Write the {name} date year first, as 2026-03-31 or 2026-03-31 14:30.") from error
    return moment, moment
