"""Which training anomalies are labelled, and which are hidden among the unlabelled rows.

Each choice is a stretch of one shuffled order, so that smaller sets lie within larger ones.
"""

import numpy as np
from numpy.typing import NDArray

from targbench.protocols.apportion import evenly, proportionally
from targbench.protocols.errors import Infeasible
from targbench.protocols.partition import Rows
from targbench.protocols.spec import LABELED


def labeled_targets(name: str, pool: Rows, labeled: int | None) -> Rows:
    """The labelled rows among the training rows of one target class."""
    if labeled is None and len(pool) < 2:
        raise Infeasible(
            f"target class {name!r} has {len(pool)} of the 2 training rows that it needs: "
            "add rows, or do not make it a target"
        )
    if labeled is not None and labeled > len(pool):
        raise Infeasible(f"labeled={labeled} cannot be met: {name!r} has {len(pool)} training rows")
    return pool[: labeled or min(LABELED, len(pool) // 2)]


def hidden_anomalies(
    pools: dict[str, Rows],
    labeled: dict[str, Rows],
    withheld: NDArray[np.bool_],
    normal: int,
    contamination: float | None,
    even: bool,
) -> list[Rows]:
    """The anomalies that join `normal` unlabelled rows: evenly by class, or in their own mix."""
    stocks = {}
    for name, pool in pools.items():
        if name in labeled:
            # On a quota dataset, fewer labels than the usual leave the unlabelled set as it is.
            stocks[name] = pool[max(len(labeled[name]), LABELED if even else 0) :]
        else:
            stocks[name] = pool
    if contamination is None:
        return [stock[~withheld[stock]] for stock in stocks.values()]

    total = round(normal * contamination / (1 - contamination))
    available = sum(map(len, stocks.values()))
    if total > available:
        raise Infeasible(
            f"contamination={contamination:g} cannot be met: it needs {total} unlabelled "
            f"anomalies and there are {available}, enough for "
            f"{1000 * available // (available + normal) / 1000:g}"
        )
    # The targets are settled before anything is withheld; only non-targets fill the gap.
    drawn = _draw(total, stocks, even)
    targets = [drawn[name] for name in labeled]
    others = {name: rows[~withheld[rows]] for name, rows in stocks.items() if name not in labeled}
    kept = {name: drawn[name][~withheld[drawn[name]]] for name in others}
    gap = sum(len(drawn[name]) - len(kept[name]) for name in others)
    filling = _draw(gap, {name: others[name][len(kept[name]) :] for name in others}, even)
    return [*targets, *kept.values(), *filling.values()]


def _draw(total: int, stocks: dict[str, Rows], even: bool) -> dict[str, Rows]:
    sizes = [len(stock) for stock in stocks.values()]
    counts = (evenly if even else proportionally)(min(total, sum(sizes)), sizes)
    return {name: stocks[name][:count] for name, count in zip(stocks, counts, strict=True)}
