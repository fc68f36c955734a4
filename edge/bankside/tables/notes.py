"""What a file says about itself outside its rows."""

import re

from bankside.tables.table import Table

_OFFSET = r"(?: ?[+\u2212-] ?\d[\d:]*(?:\.\d+)?)?"
_ZONE_LINE = rf"(?im)^\W*(?:zeitbezug|zeitzone|time ?zone)[:;,=\s]+((?:[\w/(]|-(?=\D))*{_OFFSET})"


def stated_zone(table: Table, time_columns: list[int]) -> str | None:
    """From ZRXP's key, a line such as `Zeitbezug:;MEZ`, or a heading such as `Date Time, GMT-05:00`."""
    headings = "\n".join(table.headings[column].text for column in time_columns)
    in_heading = re.search(rf"(?i)(utc|gmt){_OFFSET}", headings)
    return (
        note_above(table, r"[#|]TZ([^|]+)\|")
        or note_above(table, _ZONE_LINE)
        or (in_heading and in_heading[0])
    )


def note_above(table: Table, pattern: str) -> str | None:
    return match[1] if (match := re.search(pattern, "\n".join(table.preamble))) else None
