"""Numbers and names as the reasons give them."""

import math
from collections.abc import Iterable

from neuroonc.clinical.response.criteria import Criteria


def amount(value: float, criteria: Criteria) -> str:
    return f"{value:,.{int(0 < value < 10)}f} {'mm³' if criteria.by_volume else 'mm²'}"


def change(value: float, reference: float) -> str:
    """Cut towards zero, so that +24.98% never reads as the +25% that it failed to reach."""
    if not reference:
        return "up from" if value else "equal to"
    percent = math.floor(abs(value / reference - 1) * 1000 + 1e-6) / 10
    return f"{percent:g}% {'above' if value > reference else 'below'}" if percent else "equal to"


def days(count: int) -> str:
    return "1 day" if count == 1 else f"{count} days"


def lesions(ids: Iterable[str]) -> str:
    names = sorted(ids, key=lambda name: (len(name), name))
    return f"lesion {names[0]}" if len(names) == 1 else f"lesions {', '.join(names[:-1])} and {names[-1]}"


def sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."
