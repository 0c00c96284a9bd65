"""Results, and how Jupyter shows them. Every text is escaped."""

from __future__ import annotations

import html
import json
import math
from pathlib import Path
from typing import Any

_MOST_ROWS = 30
_LEFT = "text-align:left;vertical-align:top"
_BLUE = "#2b7bb0"


def _escape(value: object) -> str:
    # Jupyter would typeset what stands between two dollar signs in one text node.
    return html.escape(str(value)).replace("$", "<span>$</span>")


def _bars(row: dict[str, Any]) -> str:
    least, lines = min(row["surprisal"].values()), []
    for name, nats in row["surprisal"].items():
        is_winner = name == row["winner"]
        bar = f"width:{1 + 80 * math.exp(least - nats):.0f}px;height:.7em;background:{_BLUE}"
        lines.append(
            f'<div style="white-space:nowrap;font-weight:{700 if is_winner else 400}">'
            f'<span style="display:inline-block;min-width:3em">{_escape(name)}</span> {nats:.2f} '
            f'<span style="display:inline-block;{bar};opacity:{1 if is_winner else 0.4}"></span></div>'
        )
    return "".join(lines) + ("<i>near tie</i>" if row["near_tie"] else "")


def _cell(row: dict[str, Any], name: str) -> str:
    value = row.get(name)
    if value is None:
        return ""
    if name == "surprisal" and isinstance(value, dict):
        return _bars(row)
    if name == "prevalence" and "high" in row:
        return f"{value:.0%} ({row['low']:.0%}–{row['high']:.0%})"
    if isinstance(value, list):
        return "<br>".join(_item(item) for item in value)
    return f"{value:.2f}" if isinstance(value, float) else _escape(value)


def _item(item: object) -> str:
    if not isinstance(item, dict):
        return _escape(item)
    if "is_member" in item:
        remark = ", not a member" if item["is_member"] is False else ""
        return _escape(f"{item['name']}: {item['verdict'] or 'refused'}{remark}")
    share = f" <small>{item['confidence']:.0%}</small>" if "confidence" in item else ""
    return f'<span style="white-space:nowrap">{_escape(item.get("text", item))}{share}</span>'


_TEXTS = ("text", "sentence", "generic", "generic sentence", "prompt", "exemplar")
_PARTS = ("quantifier", "concept", "relation", "property", "negated")
_MINED = ("doc_id", "start", "quantifier", "confidence")
_ANSWERS = (
    "summary",
    "prevalence",
    "members",
    "exceptions",
    "instantiations",
    "surprisal",
    "probability",
    "completions",
)
_CAVEAT = "<p>Surprisal shows the wording that a model finds most natural: it measures the model, not the world.</p>"


class Results(list[dict[str, Any]]):
    """A list of dicts, which Jupyter shows as a table of their main fields."""

    def _repr_html_(self) -> str:
        rows = self[:_MOST_ROWS]
        present = list(dict.fromkeys(name for row in rows for name in row))
        texts = [name for name in present if str(name).lower() in _TEXTS] or present[:1]
        fields = [name for name in _ANSWERS if name in present]
        fields = fields or [
            name for name in (_PARTS if "status" in present else _MINED) if name in present
        ]
        remarks = [name for name in ("reason", "notes") if any(row.get(name) for row in rows)]
        names = texts + fields + remarks
        head = "".join(f'<th style="{_LEFT}">{_escape(name)}</th>' for name in names)
        body = "".join(
            "<tr>"
            + "".join(f'<td style="{_LEFT}">{_cell(row, name)}</td>' for name in names)
            + "</tr>"
            for row in rows
        )
        rest = (
            f"<p>{len(rows)} of {len(self):,} rows</p>" if len(self) > len(rows) or not rows else ""
        )
        caveat = _CAVEAT if "surprisal" in fields else ""
        return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{rest}{caveat}"


class Summary(dict[str, Any]):
    """A study's ``summary.json``, which Jupyter shows as its report."""

    def __init__(self, folder: Path) -> None:
        super().__init__(json.loads((folder / "summary.json").read_bytes()))
        self._report = (folder / "report.html").read_bytes().decode()

    def _repr_html_(self) -> str:
        frame = 'title="Report" sandbox style="width:100%;height:640px;border:0"'
        return f'<iframe {frame} srcdoc="{html.escape(self._report)}"></iframe>'
