"""Numbers as people write them: either decimal mark, thousands marks, a unit."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from targbench.datasets.own.cells import matches

_SPACE = "[ '\u00a0\u202f\u2019]"
_EXPONENT = r"(?:[eE][+-]?\d+)?"
_GROUPS = r"[1-9]\d{0,2}(?:%s\d{3})+"
_LAKHS = r"[1-9]\d?(?:,\d\d)+,\d{3}"
_UNSIGNED = {
    ".": rf"(?:(?:\d+|{_GROUPS % ','}|{_LAKHS}|{_GROUPS % _SPACE})(?:\.\d*)?|\.\d+){_EXPONENT}",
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


def look_numeric(text: pd.Series) -> NDArray[np.bool_]:
    """True also of forms that are not read, such as `(5)`, so that they never become categories."""
    return matches(text, _QUANTITY.replace(r"\d", r"\p{Nd}")) & ~matches(text, _IP_ADDRESS)


def unit_of(sample: pd.Series) -> str:
    """The unit or currency that most of the values carry."""
    if matches(sample, r"[\d.,+-]+").all():
        return ""
    found = filter(None, map(re.compile(_QUANTITY).fullmatch, sample))
    units = pd.Series([match["before"] or match["after"] or "" for match in found], dtype="str")
    return str(units.mode()[0]).strip() if len(units) else ""


def decimal_mark(sample: pd.Series, unit: str) -> str:
    """The mark that the values prove, or nothing: 1,234 and 1.234 prove neither."""
    point, comma = (_fits(_bare(sample, unit), mark) for mark in ".,")
    votes = int((point & ~comma).sum()) - int((comma & ~point).sum())
    return "." if votes > 0 else "," if votes < 0 else ""


def ambiguous(text: pd.Series, unit: str) -> NDArray[np.bool_]:
    """The values that depend on a decimal mark which nothing in the file proves."""
    text = _bare(text, unit)
    # Points are taken as decimal, except in a mix like 900 and 1.800, which suggests thousands.
    suspect = matches(text, r"-?[1-9]\d\d").any()
    return matches(text, rf"{_SIGN}[1-9]\d?\d?[{'.,' if suspect else ','}]\d\d\d")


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
    thousands = "," if mark == "." else "[.]"
    digits = bare.where(_fits(bare, mark)).str.replace(f"{_SPACE}|{thousands}", "", regex=True)
    digits = digits.str.replace(",", ".").str.replace("\u2212", "-")
    numbers = pd.Series(np.asarray(pa.array(digits).cast(pa.float64())), text.index)
    return numbers.mask(text.str.endswith("%"), numbers / 100)


def _bare(text: pd.Series, unit: str) -> pd.Series:
    return text.str.replace(unit, "", n=1).str.strip() if unit else text


def _fits(text: pd.Series, mark: str) -> NDArray[np.bool_]:
    return matches(text, _SIGN + _UNSIGNED[mark])
