"""The contact sheet: one page with no script and nothing from the network, whose pictures load on sight."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from urllib.parse import quote

from neuroonc.cli.cohort.pictures import PIXELS
from neuroonc.reporting.folder import NOTICE

_STYLE = """
body{font:14px/1.4 system-ui,sans-serif;margin:20px;color:#1b1b1b;background:#f4f4f2}
section{display:flex;flex-wrap:wrap;gap:12px;align-items:flex-start}
article{background:#fff;padding:10px;border-top:4px solid #999;width:min-content;min-width:240px;
 overflow-wrap:anywhere;content-visibility:auto;contain-intrinsic-size:auto 240px auto 360px}
.check{border-color:#d98200}.reviewed{border-color:#2a7d46}
h3,p,ul,figure{margin:0 0 4px}ul{padding-left:18px;color:#7a4400}div{display:flex;gap:4px}img{display:block}
figcaption,small,details{color:#555;font-size:12px}
th,td{text-align:left;vertical-align:top;padding:2px 12px 2px 0}
"""
_SECTIONS = {"check": "Check these first", "plain": "Not reviewed", "reviewed": "Saved by a reader"}


@dataclass(frozen=True)
class Card:
    patient: str
    visit: str
    note: str
    failed: bool = False
    folder: str = ""
    review: str = ""
    headline: str = ""
    doubts: Sequence[str] = ()
    warnings: Sequence[str] = ()
    spread: float = 0
    pictures: Sequence[tuple[str, str]] = ()  # each one's path and title

    @property
    def title(self) -> str:
        return ", ".join(filter(None, (self.patient, self.visit)))

    @property
    def section(self) -> str:
        if self.note or (self.doubts and "confirmed" not in self.review):
            return "check"
        return "plain" if self.review == "not reviewed" else "reviewed"


def contact_sheet(job: str, cards: list[Card]) -> bytes:
    failed, done = [card for card in cards if card.failed], [card for card in cards if not card.failed]
    uses = Counter(warning for card in done for warning in set(card.warnings))
    general = [warning for warning, count in sorted(uses.items()) if count == len(done) > 1]
    done.sort(key=lambda card: (not card.note, -len(card.doubts), -len(card.warnings), -card.spread))
    sections = {key: [card for card in done if card.section == key] for key in _SECTIONS}
    links = [f'<a href="#{key}">{_SECTIONS[key]}: {len(each)}</a>' for key, each in sections.items() if each]
    links += [f'<a href="#failed">Failed: {len(failed)}</a>'] * bool(failed)
    page = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        f"<title>NeuroOnc cohort: {job}</title><style>{_STYLE}</style><h1>NeuroOnc cohort: {job}</h1>",
        f"<p>{' · '.join(links)}</p><p>The most doubtful come first. {NOTICE}</p>",
        *(f"<p>For all: {escape(warning)}</p>" for warning in general),
    ]
    for key, each in sections.items():
        if each:
            page += [
                f'<h2 id="{key}">{_SECTIONS[key]}</h2><section>',
                *(_article(c, general) for c in each),
                "</section>",
            ]
    if failed:
        rows = (f"<tr><th>{escape(card.title)}</th><td>{escape(card.note)}</td></tr>" for card in failed)
        page += ['<h2 id="failed">Failed</h2><table>', *rows, "</table>"]
    return "\n".join([*page, "</html>\n"]).encode(errors="replace")


def _article(card: Card, general: list[str]) -> str:
    figures = "".join(
        f'<figure><img src="{quote(path)}" loading="lazy" width="{PIXELS}" height="{PIXELS}" alt="Key slice">'
        f"<figcaption>{escape(title)}</figcaption></figure>"
        for path, title in card.pictures
    )
    doubts = "".join(f"<li>{escape(text)}</li>" for text in filter(None, (card.note, *card.doubts)))
    warnings = [f"<p>{escape(text)}</p>" for text in card.warnings if text not in general]
    folded = f"<details><summary>Warnings: {len(warnings)}</summary>{''.join(warnings)}</details>"
    return (
        f'<article class="{card.section}"><h3>{escape(card.title)}</h3><div>{figures or "No picture."}</div>'
        f"<p><b>{escape(card.headline)}</b></p><ul>{doubts}</ul>{folded * bool(warnings)}"
        f'<small>{card.review.capitalize()} · <a href="{quote(card.folder)}/">{escape(card.folder)}</a>'
        "</small></article>"
    )
