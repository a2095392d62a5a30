"""What the pages are built of: lists, tables, rows of pictures and their legend."""

import re
from collections.abc import Sequence
from io import BytesIO

import numpy as np
from reportlab.lib.colors import Color
from reportlab.lib.pagesizes import A4
from reportlab.lib.units import mm
from reportlab.platypus import Flowable, Image, LongTable, Spacer, Table

from neuroonc.reporting.report import text
from neuroonc.reporting.report.pictures import Picture
from neuroonc.reporting.report.slices import DRAWN, LINE_COLOUR
from neuroonc.reporting.report.text import paragraph
from neuroonc.reporting.styles import STYLES
from neuroonc.reporting.summary import VisitSummary

MARGIN, GAP, PADDING = 15 * mm, 2 * mm, 6
SPARE = 14 * mm  # the most that a column gets beyond its text
WIDTH = A4[0] - 2 * MARGIN
NUMBER = re.compile(r"[-<>\d.%×– ]*( to [\d.]+)?")
ALL = (0, 0), (-1, -1)


def padding(left: float = 0, right: float = 0, vertical: float = 0) -> list[tuple]:
    sides = {"LEFT": left, "RIGHT": right, "TOP": vertical, "BOTTOM": vertical}
    return [("VALIGN", *ALL, "TOP"), *((f"{side}PADDING", *ALL, size) for side, size in sides.items())]


def height(flowables: Sequence[Flowable]) -> float:
    return sum(each.wrap(WIDTH, 1e6)[1] for each in flowables)


def alert(flowables: Sequence[Flowable]) -> Flowable:
    look = [("BACKGROUND", *ALL, text.PALE_AMBER), ("LINEBEFORE", *ALL, 2.5, text.AMBER)]
    return Table([[list(flowables)]], [WIDTH], style=[*padding(8, 6, 4), *look])


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Flowable:
    """Columns of figures are set to the right. If it is too wide, the widest columns wrap."""
    heads, cells, widths = [], [], []
    for n, (name, *column) in enumerate(zip(header, *rows, strict=True)):
        figures = n > 0 and all(NUMBER.fullmatch(cell) for cell in column)
        strong, plain = map(text.right, (text.STRONG, text.BODY)) if figures else (text.STRONG, text.BODY)
        heads.append(paragraph(name, strong))
        cells.append([paragraph(cell, plain) for cell in column])
        widths.append(max(text.width(name, strong), *(text.width(cell, plain) for cell in column)))
    rules = [("LINEBELOW", *ALL, 0.3, text.RULE), ("LINEBELOW", (0, 0), (-1, 0), 0.8, text.INK)]
    return LongTable(
        [heads, *map(list, zip(*cells, strict=True))],
        _filling(np.add(widths, 2 * PADDING + 1)),
        style=[*padding(PADDING, PADDING, 1.5), *rules],
        repeatRows=1,
        hAlign="LEFT",
    )


def picture_rows(pictures: Sequence[Picture], columns: int) -> list[Flowable]:
    side, rows = (WIDTH + GAP) / columns - GAP, []
    for start in range(0, len(pictures), columns):
        chosen = pictures[start : start + columns]
        cells = [
            [[paragraph(line, text.SMALL_STRONG) for line in each.title.splitlines()] for each in chosen],
            [Image(BytesIO(each.jpeg), side, side) for each in chosen],
            [[paragraph(line, text.SMALL) for line in each.caption] for each in chosen],
        ]
        widths = [side + GAP] * (len(chosen) - 1) + [side]
        look = [
            *padding(0, GAP, 1),
            ("RIGHTPADDING", (-1, 0), (-1, -1), 0),
            ("TOPPADDING", (0, 0), (-1, 0), 4),
        ]
        rows.append(Table(cells, widths, style=look, hAlign="LEFT", splitByRow=0))
    return rows


def legend(visits: Sequence[VisitSummary]) -> list[Flowable]:
    items = [item for visit in visits for item in visit.items]
    meningioma = any(item.kind == "meningioma" for item in items)
    entries = [
        ("Meningioma" if meningioma else style.name, style.colour)
        for label in reversed(DRAWN)
        if (style := STYLES[label.name.lower()]) and any(label.value in v.labels.values for v in visits)
    ]
    if any(item.diameters for item in items):
        entries.append(("Diameters", np.divide(LINE_COLOUR, 255).tolist()))
    if not entries:
        return [paragraph("Nothing is outlined.", text.SMALL)]
    cells, widths, look = [], [], padding(2.5)
    for n, (name, colour) in enumerate(entries):
        cells += ["", paragraph(name, text.FOOT)]
        widths += [7, text.width(name, text.FOOT) + 8]
        look.append(("BACKGROUND", (2 * n, 0), (2 * n, 0), Color(*colour)))
    return [Spacer(0, 3), Table([cells], widths, [text.FOOT.leading], style=look, hAlign="LEFT")]


def _filling(widths: np.ndarray) -> list[float]:
    """Spare room is shared out; otherwise all are cut to the one limit at which they fill the page."""
    if widths.sum() <= WIDTH:
        return (widths + min((WIDTH - widths.sum()) / len(widths), SPARE)).tolist()
    limits = np.sort([0, *widths])
    limit = np.interp(WIDTH, [np.minimum(widths, each).sum() for each in limits], limits)
    return np.minimum(widths, limit).tolist()
