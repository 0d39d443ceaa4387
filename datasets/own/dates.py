"""Dates and times become seconds since 1970. Day and month are never guessed."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from targbench.datasets.own.cells import matches

ISO = "ISO8601"
_DAYS = (
    *("%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%d-%m-%Y", "%m-%d-%Y", "%d.%m.%Y"),
    *("%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y"),
)
_CLOCKS = ("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p")
_FORMATS = (ISO, *_DAYS, *(f"{day} {clock}" for day in _DAYS for clock in _CLOCKS), *_CLOCKS)
_DATE = (
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/]\d\d?[-/]\d\d(?:\d\d)?|\d\d?\.\d\d?\.\d{4}"
    r"|\d\d?[ -][A-Za-z]{3,9}[ -]\d\d(?:\d\d)?|[A-Za-z]{3,9} \d\d?, \d{4})(?:[ T]\d\d?:\d\d.*)?"
    r"|\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: [AP]M)?"
)


def look_like_dates(text: pd.Series) -> NDArray[np.bool_]:
    return matches(text, _DATE)


def best_formats(text: pd.Series) -> list[str]:
    """The formats that read most of the values. More than one remains only if they disagree."""
    distinct = text[look_like_dates(text)].drop_duplicates()
    if parse(distinct.head(20), ISO).notna().any() or distinct.empty:
        return [ISO]
    tried = [form for form in _FORMATS if parse(distinct.head(20), form).notna().any()] or [ISO]
    parsed = {form: parse(distinct, form) for form in tried}
    best = max(tried, key=lambda form: parsed[form].count())
    rivals = [form for form in tried if parsed[form].count() == parsed[best].count()]
    return [best, *(form for form in rivals if not parsed[form].equals(parsed[best]))]


def parse(values: pd.Series, form: str) -> pd.Series:
    """NaN where a value does not fit. A time without a zone counts as UTC."""
    if values.dtype.kind != "M":
        values = values.str.removesuffix(" UTC")
    moments = pd.to_datetime(values, format=form, utc=True, errors="coerce").dt.as_unit("us")
    return (moments - pd.Timestamp(0, tz="UTC").as_unit("us")).dt.total_seconds()
