"""Which visits are before and after surgery: by what the user, a name or the dates say, never by order."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

from neuroonc.cli.cohort.visits import Visit
from neuroonc.clinical.timing import stage_from_dates
from neuroonc.errors import InputError
from neuroonc.imaging.sequences import words
from neuroonc.labels import Stage

# Not "baseline", which in trials is the first scan after surgery, nor "post RT".
_NAMED = r"^(ses |\d+ )?({0}|{1})( \d+)*$|\b({0}|{1}) ?(op\d*|oper\w*|surg\w*|resect\w*)\b"
_BEFORE, _AFTER = (re.compile(_NAMED.format(*pair)) for pair in (("pre", "before"), ("post", "after")))
_REMEDY = "Name the visits pre and post, pass --before and --after, or give a surgery date in a manifest."


def matches(visit: Visit, pattern: str) -> bool:
    names = filter(None, (visit.name, visit.name.removeprefix("ses-"), visit.label, visit.when[:10]))
    return any(fnmatchcase(name.casefold(), pattern.casefold()) for name in names)


@dataclass(frozen=True)
class Surgery:
    when: str | None
    before: str | None  # the user's pattern for the visit's name
    after: str | None

    def is_after(self, visit: Visit) -> bool | None:
        text = " ".join(words(visit.name))
        said = {
            side
            for side, given, usual in ((False, self.before, _BEFORE), (True, self.after, _AFTER))
            if (matches(visit, given) if given else usual.search(text))
        }
        if self.when and visit.when:
            known = min(len(self.when), len(visit.when))  # the times count only if both have one
            said |= (
                {visit.when[:known] > self.when[:known]} if visit.when[:known] != self.when[:known] else set()
            )
        if len(said) > 1:
            raise InputError(
                f"By its name and the surgery date, {_listed([visit])} is both before and after."
            )
        return said.pop() if said else None

    def visit_before(self, visits: list[Visit]) -> Visit:
        """For a job that takes only a study from before surgery. A lone visit was brought as one."""
        if len(visits) == 1 and not self.before and self.is_after(visits[0]) is None:
            return visits[0]
        return self.nearest(visits, after=False)

    def pair(self, visits: list[Visit]) -> dict[str, Visit]:
        post = {"post_": self.nearest(visits, after=True)}
        if not self.before and all(map(self.is_after, visits)):
            return post
        return {"pre_": self.nearest(visits, after=False)} | post

    def nearest(self, visits: list[Visit], *, after: bool) -> Visit:
        side, given = ("after", self.after) if after else ("before", self.before)
        found = [v for v in visits if self.is_after(v) is after and (not given or matches(v, given))]
        if not given and (same_day := [v for v in visits if self._is_undecided(v)]):
            raise InputError(f"{_listed(same_day)} is on the day of surgery. Add the times. Or: {_REMEDY}")
        if not found:
            raise InputError(f"No visit is known to be {side} surgery, among {_listed(visits)}. {_REMEDY}")
        if len(found) > 1 and len({visit.when for visit in found} - {""}) < len(found):
            raise InputError(f"{_listed(found)} are all {side} surgery, and not dated apart. Pass --{side}.")
        return (min if after else max)(found, key=lambda visit: visit.when)

    def stage(self, visit: Visit, visits: list[Visit]) -> Stage:
        after = self.is_after(visit)
        if after is False or (after is None and len(visits) == 1 and not self._is_undecided(visit)):
            return Stage.BEFORE
        if after and ((self.when and visit.when) or sum(self.is_after(v) is True for v in visits) == 1):
            return stage_from_dates(self.when, visit.when)
        raise InputError(
            f"The stage of {_listed([visit])} is not known. Give --stage or its column. Or: {_REMEDY}"
        )

    def _is_undecided(self, visit: Visit) -> bool:
        return bool(self.when and visit.when) and self.is_after(visit) is None


def _listed(visits: list[Visit]) -> str:
    return ", ".join(visit.label or "the patient's one folder" for visit in visits)
