"""A synthetic stand-in for SQB, the TargAD paper's private data on a payment platform's merchants.

Every merchant starts as an ordinary one of some trade. Misconduct then shifts a few of its hidden
traits, more or less strongly, and the columns are noisy functions of the traits. So the mildest
cases cannot be told from normal merchants, and each non-target class shares traits with a target.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from targbench.datasets.assembly import assemble
from targbench.datasets.dataset import Dataset, Quotas
from targbench.datasets.entry import Entry

_TRAITS = (
    *("volume", "ticket", "spread", "night", "loyalty", "refunds", "disputes", "credit"),
    *("round", "remote", "age", "bursts", "failures", "payout", "shared", "coupons"),
)

# Rows, and shifts of traits in standard deviations within a trade.
_Kinds = Mapping[str, tuple[int, Mapping[str, float]]]
_TRADES: _Kinds = {
    "grocery": (2700, {"volume": 1.0, "ticket": -1.0, "loyalty": 1.5, "remote": -1.5}),
    "restaurant": (2200, {"volume": 0.5, "night": 1.0, "bursts": 1.0, "coupons": 1.0}),
    "online shop": (1800, {"remote": 2.5, "refunds": 1.5, "loyalty": -1.0, "age": -0.5}),
    "services": (1100, {"volume": -1.5, "ticket": 1.0, "round": 1.5}),
    "wholesale": (700, {"volume": -1.0, "ticket": 2.5, "spread": 1.0, "loyalty": 1.0}),
    "games": (500, {"night": 2.0, "round": 2.0, "remote": 2.5, "ticket": -0.5}),
}
_TARGETS: _Kinds = {
    "fraud": (380, {"disputes": 2.5, "age": -2, "loyalty": -1.5, "payout": 2, "failures": 1.5}),
    "gambling recharge": (370, {"night": 2.5, "round": 2.5, "loyalty": 1.5, "remote": 2}),
    "money laundering": (360, {"ticket": 2, "spread": -2, "payout": 2.5, "shared": 2}),
}
_NONTARGETS: _Kinds = {
    "click farming": (520, {"volume": 3.5, "ticket": -3, "bursts": 4, "shared": 3.5, "remote": 2}),
    "cash-out": (480, {"credit": 5, "ticket": 3, "round": 3, "payout": 3, "volume": -2}),
    "coupon abuse": (450, {"coupons": 5, "refunds": 3.5, "age": -2.5, "shared": 3, "loyalty": -2}),
    "card testing": (440, {"failures": 5, "night": 3, "ticket": -3.5, "disputes": 2, "bursts": 3}),
}


def _shift(shifts: Mapping[str, float]) -> NDArray[np.float64]:
    return np.array([shifts.get(trait, 0.0) for trait in _TRAITS])


def _build(name: str) -> Dataset:
    # NumPy promises the same stream in every release for RandomState alone.
    random = np.random.RandomState(2024)
    sizes = np.array([rows for rows, _ in _TRADES.values()])
    kinds: _Kinds = {"normal": (int(sizes.sum()), {}), **_TARGETS, **_NONTARGETS}
    counts = [rows for rows, _ in kinds.values()]
    kind = random.permutation(np.repeat(np.arange(len(kinds)), counts))
    trade = random.choice(len(sizes), len(kind), p=sizes / sizes.sum())

    shape = (len(kind), len(_TRAITS))
    shared = random.normal(size=(len(kind), 3)) @ random.normal(0, 0.3, (3, len(_TRAITS)))
    ordinary = np.array([_shift(shifts) for _, shifts in _TRADES.values()])[trade]
    ordinary += shared + 0.7 * random.standard_t(8, shape)
    strength = random.gamma(8, 1 / 8, (len(kind), 1)) * random.uniform(0.5, 1.5, shape)
    misconduct = np.array([_shift(shifts) for _, shifts in kinds.values()])[kind] * strength

    features = _observe(dict(zip(_TRAITS, (ordinary + misconduct).T, strict=True)), random)
    # One merchant in ten is registered under a trade picked at random.
    other = random.randint(len(sizes), size=len(kind))
    features["trade"] = np.array(list(_TRADES))[
        np.where(random.rand(len(kind)) < 0.1, other, trade)
    ]
    return assemble(
        name,
        features,
        np.array(list(kinds))[kind],
        normal=["normal"],
        targets=list(_TARGETS),
        nontargets=list(_NONTARGETS),
        quotas=Quotas(90, 140, 240, 400),
        caveat=(
            "Synthetic data: it shows how the suite works, not which method is better. "
            "For the TargAD paper's data, use --dataset unsw-nb15, nsl-kdd or kddcup99."
        ),
    )


def _observe(
    traits: Mapping[str, NDArray[np.float64]], random: np.random.RandomState
) -> pd.DataFrame:
    """A month of each merchant's business."""
    rows = len(traits["volume"])

    def skewed(trait: str, median: float, slope: float) -> NDArray[np.float64]:
        return median * np.exp(slope * (traits[trait] + random.normal(0, 0.3, rows)))

    payments = 10 + random.poisson(skewed("volume", 150, 0.4))

    def share(trait: str, odds: float, slope: float = 0.6) -> NDArray[np.float64]:
        return random.binomial(payments, 1 - 1 / (1 + skewed(trait, odds, slope))) / payments

    def band(trait: str, edges: list[float], names: list[str]) -> NDArray[np.str_]:
        return np.array(names)[np.digitize(traits[trait] + random.normal(0, 1.5, rows), edges)]

    amount, spread = skewed("ticket", 40, 0.4), skewed("spread", 0.6, 0.25)
    repeat = share("loyalty", 0.4)
    return pd.DataFrame(
        {
            "payments": payments,
            "turnover": payments * amount,
            "mean_amount": amount,
            "amount_variation": spread,
            "largest_amount": amount * (1 + spread * random.gamma(6, 0.6, rows)),
            "payers": np.ceil(payments * (1 - 0.9 * repeat)),
            "repeat_share": repeat,
            "night_share": share("night", 0.08),
            "refund_share": share("refunds", 0.03),
            "dispute_share": share("disputes", 0.015),
            "credit_card_share": share("credit", 0.25),
            "round_amount_share": share("round", 0.1),
            "remote_payer_share": share("remote", 0.2),
            "failed_share": share("failures", 0.04),
            "shared_device_share": share("shared", 0.04),
            "coupon_share": share("coupons", 0.05),
            "busiest_hour_share": share("bursts", 0.06, slope=0.4),
            "account_days": np.ceil(skewed("age", 500, 0.4)),
            "hours_to_withdrawal": skewed("payout", 48, -0.4),
            "channel": band("remote", [-1, 1, 3], ["terminal", "QR code", "app", "web"]),
            "settlement": band("payout", [-1, 1.5], ["weekly", "next day", "instant"]),
            "region": random.choice(["north", "east", "south", "west"], rows),
        }
    ).round(3)


ENTRIES = (
    Entry(
        name="payments",
        summary="Synthetic merchants of a payment platform; needs no download",
        credit="Generated by targbench, after the scenario of the TargAD paper",
        terms="Part of targbench",
        kind="targets",
        build=_build,
    ),
)
