"""The report's type. All text goes through `paragraph`, so none is taken for markup or lost."""

import unicodedata
from functools import cache
from pathlib import Path
from xml.sax.saxutils import escape

import matplotlib
from reportlab.lib.colors import HexColor
from reportlab.lib.enums import TA_RIGHT
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import Paragraph

REGULAR, BOLD = "DejaVuSans", "DejaVuSans-Bold"  # Matplotlib brings them, on every system
INK, GREY, RULE = HexColor("#1A1A1A"), HexColor("#555555"), HexColor("#C8C8C8")
AMBER, PALE_AMBER, GREEN = HexColor("#9A4A00"), HexColor("#FFF3DC"), HexColor("#17692F")

BODY = ParagraphStyle("body", fontName=REGULAR, fontSize=8.5, leading=11.5, textColor=INK)
STRONG = ParagraphStyle("strong", BODY, fontName=BOLD)
BULLET = ParagraphStyle("bullet", BODY, leftIndent=9, bulletFontName=REGULAR, bulletFontSize=8.5)
MORE = ParagraphStyle("more", STRONG, fontSize=8, textColor=AMBER)
HEADING = ParagraphStyle("heading", STRONG, fontSize=9.5, leading=13)
TITLE = ParagraphStyle("title", STRONG, fontSize=11, leading=14, textColor=GREY)
HEADLINES = [ParagraphStyle("headline", STRONG, fontSize=size, leading=1.3 * size) for size in (15, 13, 11.5)]
SMALL = ParagraphStyle("small", BODY, fontSize=7.5, leading=9.5)
SMALL_STRONG = ParagraphStyle("small strong", SMALL, fontName=BOLD)
FOOT = ParagraphStyle("foot", BODY, fontSize=7, leading=9, textColor=GREY)


def paragraph(text: str, style: ParagraphStyle = BODY) -> Paragraph:
    return Paragraph(escape(printable(text)), style, bulletText="•" if style is BULLET else None)


def right(style: ParagraphStyle, **changes: object) -> ParagraphStyle:
    return ParagraphStyle(style.name, style, alignment=TA_RIGHT, **changes)


def printable(text: str) -> str:
    """A character that cannot be set is spelt as its code point, such as [U+5C71]."""
    known, text = _characters(), " ".join(unicodedata.normalize("NFC", text).split())
    return "".join(each if each in known else f"[U+{ord(each):04X}]" for each in text)


def width(text: str, style: ParagraphStyle) -> float:
    return float(pdfmetrics.stringWidth(printable(text), style.fontName, style.fontSize))


@cache
def _characters() -> frozenset[str]:
    """Registers the fonts. Scripts that run from right to left are left out: they would print backwards."""
    folder = Path(matplotlib.get_data_path(), "fonts", "ttf")
    fonts = [TTFont(name, str(folder / f"{name}.ttf")) for name in (REGULAR, BOLD)]
    for font in fonts:
        pdfmetrics.registerFont(font)
    shared = set.intersection(*(set(font.face.charToGlyph) for font in fonts))
    return frozenset(
        each
        for each in (chr(code) for code in shared if code <= 0xFFFF)
        if each.isprintable() and unicodedata.bidirectional(each) not in ("R", "AL")
    )
