"""Numbers as people write them: either decimal mark, thousands marks, a unit."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_SPACE = "[ '\u00a0\u202f\u2019]"
_EXPONENT = r"(?:[eE][+-]?\d+)?"
_GROUPS = r"[1-9]\d{0,2}(?:%s\d{3})+"
_UNSIGNED = {
    ".": rf"(?:(?:\d+|{_GROUPS % ','}|{_GROUPS % _SPACE})(?:\.\d*)?|\.\d+){_EXPONENT}",
    ",": rf"(?:(?:\d+|{_GROUPS % '[.]'}|{_GROUPS % _SPACE})(?:,\d+)?|,\d+){_EXPONENT}",
}
_SIGN = "[+\u2212-]?"
_EITHER = f"(?:{_UNSIGNED['.']}|{_UNSIGNED[',']})"
_BEFORE = r"[$€£¥₹₩₽]|R\$|US\$|(?:USD|EUR|GBP|CHF|JPY|CNY|INR) "
_AFTER = r"[%$€£¥₹₩₽]|[A-Za-zµ°][A-Za-z/²³]{0,7}"
_QUANTITY = (
    f"[(<>~]?{_SIGN}(?P<before>{_BEFORE})?{_SPACE}?{_SIGN}{_EITHER}"
    f"{_SPACE}?(?P<after>{_AFTER})?[)+-]?"
)
_IP_ADDRESS = r"\d{1,3}(?:\.\d{1,3}){3}"


def look_numeric(text: pd.Series) -> pd.Series:
    """True also of forms that are not read, such as `(5)`, so that they never become categories."""
    return text.str.fullmatch(_QUANTITY) & ~text.str.fullmatch(_IP_ADDRESS)


def unit_of(sample: pd.Series) -> str:
    """The unit or currency that most of the values carry."""
    if not sample.str.contains(r"[^\d.,eE+-]").any():
        return ""
    matches = filter(None, map(re.compile(_QUANTITY).fullmatch, sample))
    units = pd.Series([match["before"] or match["after"] or "" for match in matches], dtype="str")
    return str(units.mode()[0]).strip() if len(units) else ""


def decimal_mark(sample: pd.Series, unit: str) -> str:
    """The mark that the values prove, or nothing: 1,234 and 1.234 prove neither."""
    point, comma = (_fits(_bare(sample, unit), mark) for mark in ".,")
    votes = int((point & ~comma).sum()) - int((comma & ~point).sum())
    return "." if votes > 0 else "," if votes < 0 else ""


def ambiguous(text: pd.Series, unit: str) -> pd.Series:
    """The values that depend on a decimal mark which nothing in the file proves."""
    text = _bare(text, unit)
    # Points are taken as decimal, except in a mix like 900 and 1.800, which suggests thousands.
    suspect = text.str.fullmatch(r"-?[1-9]\d\d").any()
    return text.str.fullmatch(rf"{_SIGN}[1-9]\d?\d?[{'.,' if suspect else ','}]\d\d\d")


def parse_plain(cells: pd.Series, mark: str) -> NDArray[np.float64] | None:
    """The fast way, for a column of text that holds bare numbers alone."""
    text = pa.array(cells, from_pandas=True)
    with suppress(pa.ArrowInvalid):
        # A failing cast is slow, so it is tried on a few cells first.
        for part in (text[:100], text):
            if mark == ",":
                if pc.any(pc.match_substring(part, ".")).as_py():
                    return None
                part = pc.replace_substring(part, ",", ".")
            numbers = part.cast(pa.float64())
        return np.asarray(numbers)
    return None


def parse(text: pd.Series, mark: str, unit: str) -> pd.Series:
    """NaN where a value is no number."""
    bare = _bare(text, unit)
    digits = bare.where(_fits(bare, mark)).str.replace(
        f"{_SPACE}|[{',' if mark == '.' else '.'}]", "", regex=True
    )
    digits = digits.str.replace(",", ".").str.replace("\u2212", "-")
    numbers = pd.Series(
        np.asarray(pa.array(digits, from_pandas=True).cast(pa.float64())), text.index
    )
    return numbers.mask(text.str.endswith("%"), numbers / 100)


def _bare(text: pd.Series, unit: str) -> pd.Series:
    return text.str.replace(unit, "", n=1).str.strip() if unit else text


def _fits(text: pd.Series, mark: str) -> pd.Series:
    return text.str.fullmatch(_SIGN + _UNSIGNED[mark])
