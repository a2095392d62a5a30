"""The parts of a report that can be of any length, and how the first page is shared among them."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import CondPageBreak, Flowable, Spacer

from neuroonc.reporting.report import blocks, text
from neuroonc.reporting.report.pictures import ml_text, name_of, remarks_of, size_text
from neuroonc.reporting.report.text import paragraph
from neuroonc.reporting.summary import VisitSummary

MAX_ENTRIES = 60  # no page holds more
MAX_CHARACTERS = 600  # of one entry on the first page
LISTED_LESIONS, LISTED_EACH = 400, 12  # in all, but at least so many for each visit
SPACE = 7


@dataclass(eq=False)
class Section:
    title: str
    entries: Sequence
    least: int  # how many get room before any section gets more
    header: Sequence[str] = ()  # makes it a table
    style: ParagraphStyle = text.BULLET
    titled: bool = True  # on the first page
    alert: bool = False
    latest: bool = False  # the last entries matter most
    shown: int = 0

    @property
    def cut(self) -> bool:
        return self.shown < len(self.entries) or (
            not self.header and any(len(text.printable(entry)) > MAX_CHARACTERS for entry in self.entries)
        )

    def on_first_page(self, count: int) -> list[Flowable]:
        """Whatever is left out, it says so."""
        if not self.entries:
            return []
        left = len(self.entries) - count
        entries = self.entries[left:] if self.latest else self.entries[:count]
        parts = [paragraph(self.title, text.HEADING)] if self.titled and count else []
        parts += self._body(entries if self.header else list(map(_shortened, entries)))
        if left:
            rest = f"{left} {'earlier' if self.latest else 'more'} under" if count else "See"
            parts.append(paragraph(f"{rest} “{self.title}” on the later pages.", text.MORE))
        return [Spacer(0, SPACE), *([blocks.alert(parts)] if self.alert else parts)]

    def in_full(self) -> list[Flowable]:
        return [*heading(self.title, 50), *self._body(self.entries)] if self.entries else []

    def _body(self, entries: Sequence) -> list[Flowable]:
        if self.header and entries:
            return [blocks.table(self.header, entries)]
        return [paragraph(entry, self.style) for entry in entries]


def heading(title: str, room: float) -> list[Flowable]:
    """On a page that has this much room left."""
    return [Spacer(0, SPACE), CondPageBreak(room), paragraph(title, text.HEADING)]


def _shortened(entry: str) -> str:
    entry = text.printable(entry)
    return (
        entry if len(entry) <= MAX_CHARACTERS else f"{entry[:MAX_CHARACTERS]}… (in full on the later pages)"
    )


def share_out(sections: Sequence[Section], room: float) -> None:
    """Sets how much each shows, the most important first."""
    room -= sum(blocks.height(each.on_first_page(0)) for each in sections)
    for most in ([each.least for each in sections], [MAX_ENTRIES] * len(sections)):
        for section, count in zip(sections, most, strict=True):
            room = _grow(section, min(count, len(section.entries)), room)


def lesion_list(visits: Sequence[VisitSummary]) -> Section:
    """Empty where a caption or the job's own table is that list."""
    items = [item for visit in visits for item in visit.items]
    if len(items) < 2 or items[0].kind == "meningioma":
        return Section("Lesions", [], 0)
    listed = max(LISTED_LESIONS // len(visits), LISTED_EACH)
    rows = []
    for visit in visits:
        rows += [
            (
                visit.title,
                name_of(item, visit),
                size_text(item),
                ml_text(item.ml),
                ", ".join(remarks_of(item)),
            )
            for item in visit.items[:listed]
        ]
        if rest := visit.items[listed:]:
            rows.append((visit.title, f"{len(rest)} more", "–", ml_text(sum(i.ml for i in rest)), "together"))
    header = ("Visit", "Lesion", "Diameters (mm)", "Volume (ml)", "Remarks")
    used = [n for n in range(len(header)) if any(row[n] not in ("", "–") for row in rows)]
    used = used if len(visits) > 1 else used[1:]
    return Section("Lesions", [[row[n] for n in used] for row in rows], 0, [header[n] for n in used])


def _grow(section: Section, most: int, room: float) -> float:
    def height(count: int) -> float:
        return blocks.height(section.on_first_page(count))

    if most <= section.shown:
        return room
    room += height(section.shown)
    if height(most) > room:
        most = section.shown + bisect_right(range(section.shown + 1, most), room, key=height)
    section.shown = most
    return room - height(most)
