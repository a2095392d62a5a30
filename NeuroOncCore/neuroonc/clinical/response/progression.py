"""Whether the signs at a visit are progression, and from which date."""

from dataclasses import replace

from neuroonc.clinical.course import Call
from neuroonc.clinical.response import wording
from neuroonc.clinical.response.criteria import Confirmation
from neuroonc.clinical.response.signs import Sign, signs_at
from neuroonc.clinical.response.state import Pending, Verdict, Visit

CONFIRMATION_DAYS = 28
TAPER = "the steroid dose is falling"


def progression(visit: Visit) -> Verdict | None:
    """PD, PD_PRELIM, or None if there is no sign of either."""
    signs, pending = signs_at(visit), visit.before.pending
    if visit.findings.histology and (signs or pending):
        return _progressed(visit, [*signs, Sign("histology shows tumour")], pending)
    if any(sign.decisive for sign in signs):
        return _progressed(visit, signs, pending if any(not sign.decisive for sign in signs) else None)
    if not visit.window and any(sign.risen is None for sign in signs):
        return _progressed(visit, signs, pending)
    if pending and pending.needs_rise:
        return _awaiting_rise(visit, signs, pending)
    if not signs:
        return None
    if doubt := _doubt(visit, signs):
        needs_rise = visit.criteria.confirmation is Confirmation.FURTHER_RISE
        return _preliminary(signs, doubt, pending or pending_at(visit, signs, needs_rise=needs_rise))
    if visit.tapering and all(sign.risen is not None for sign in signs):
        return _preliminary(signs, TAPER, pending or pending_at(visit, signs, needs_rise=False))
    return _progressed(visit, signs, pending)


def pending_at(visit: Visit, signs: list[Sign], *, needs_rise: bool) -> Pending:
    risen = tuple(sign.risen for sign in signs if sign.risen is not None)
    return Pending(visit.date, visit.readings, risen, needs_rise)


def after_pseudoprogression(visit: Visit) -> Visit | None:
    """If this scan shows the preliminary rise to be pseudoprogression: the visit, with that rise as nadir."""
    pending = visit.before.pending
    if not pending or not pending.needs_rise or _too_soon(visit, pending) or _further_rise(visit, pending):
        return None
    if _radiotherapy_unknown(visit) or visit.on_more_steroids or visit.findings.histology:
        return None
    if any(sign.decisive for sign in signs_at(visit)):
        return None
    tracks = list(visit.before.tracks)
    for index in pending.risen:
        tracks[index] = replace(
            tracks[index].restarted_at(pending.readings[index]), had_pseudoprogression=True
        )
    return replace(visit, before=replace(visit.before, tracks=tuple(tracks), pending=None))


def _doubt(visit: Visit, signs: list[Sign]) -> str | None:
    """Why the signs may be an effect of treatment."""
    if any(
        sign.risen is not None and visit.before.tracks[sign.risen].had_pseudoprogression for sign in signs
    ):
        return None
    if visit.criteria.always_confirms:
        return f"a scan {CONFIRMATION_DAYS} or more days later must confirm it"
    if not visit.window:
        return None
    pending = visit.before.pending
    outlasted = not visit.window.certain and pending and _outlasts_window(visit, pending)
    return None if outlasted else visit.window.why


def _awaiting_rise(visit: Visit, signs: list[Sign], pending: Pending) -> Verdict | None:
    if _too_soon(visit, pending):
        gap = wording.days((visit.date - pending.date).days)
        doubt = f"{gap} after the preliminary scan is too soon to confirm or refute progression"
        return _preliminary(_against_preliminary(visit, pending), doubt, pending)
    if rise := _further_rise(visit, pending):
        return _preliminary(rise, TAPER, pending) if visit.tapering else _progressed(visit, rise, pending)
    if not signs:
        return None
    why = visit.window.why if visit.window and not visit.window.certain else "the steroid dose is raised"
    return _preliminary(signs, f"no further rise confirms the scan of {pending.date}, and {why}", pending)


def _further_rise(visit: Visit, pending: Pending) -> list[Sign]:
    # A new lesion that kept the sum under the threshold would have been no sign at all inside the window.
    any_part = not _radiotherapy_unknown(visit) or _outlasts_window(visit, pending)
    return [
        sign
        for index, sign in enumerate(_against_preliminary(visit, pending, every_part=True))
        if (index in pending.risen or (any_part and not pending.risen))
        and visit.before.tracks[index].grew(visit.readings[index], pending.readings[index])
    ]


def _against_preliminary(visit: Visit, pending: Pending, *, every_part: bool = False) -> list[Sign]:
    return [
        Sign(track.compared(reading, "the preliminary sum", pending.readings[index]))
        for index, (track, reading) in enumerate(visit.parts)
        if every_part or index in (pending.risen or (0,))
    ]


def _too_soon(visit: Visit, pending: Pending) -> bool:
    return (visit.date - pending.date).days < CONFIRMATION_DAYS


def _outlasts_window(visit: Visit, pending: Pending) -> bool:
    """Any radiotherapy that could explain the preliminary scan is now over 12 weeks past."""
    return (visit.date - pending.date).days > (visit.criteria.window_days or 0)


def _radiotherapy_unknown(visit: Visit) -> bool:
    return visit.window is not None and not visit.window.certain


def _preliminary(signs: list[Sign], doubt: str, pending: Pending) -> Verdict:
    return Verdict(Call.PD_PRELIM, f"{_listed(signs)}, but {doubt}", pending)


def _progressed(visit: Visit, signs: list[Sign], pending: Pending | None) -> Verdict:
    if pending:
        why = f"{_listed(signs)}, which confirms progression and dates it to {pending.date}"
        return Verdict(Call.PD, why, progression_date=pending.date)
    return Verdict(Call.PD, _listed(signs), progression_date=visit.date)


def _listed(signs: list[Sign]) -> str:
    return ", and ".join(sign.what for sign in signs)
