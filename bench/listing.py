"""`bench list`: what there is to choose from. Each section imports only what it shows."""

import textwrap
from collections.abc import Iterable


def methods() -> str:
    from targbench.methods import MethodError, card_text, get, names

    cards = []
    for name in names():
        try:
            cards.append(card_text(get(name)))
        except (MethodError, ImportError) as error:
            cards.append(f"## `{name}`\n\nNot available: {error}\n")
    return "\n".join([*cards, "Any detector of PyOD runs as `pyod:NAME`, such as `pyod:ECOD`."])


def datasets() -> str:
    from targbench.datasets import CATALOG

    return _entries(
        (entry.name, [entry.summary, f"Credit: {entry.credit}", f"Terms: {entry.terms}"])
        for entry in CATALOG.values()
    )


def protocols() -> str:
    from targbench.protocols import load_protocol, names

    return _entries(
        (protocol.name, [protocol.title, protocol.description, _defaults(protocol.methods)])
        for protocol in map(load_protocol, names())
    )


def overview() -> str:
    from targbench.datasets import CATALOG
    from targbench.methods import names as method_names
    from targbench.protocols import names as protocol_names

    kinds = {"methods": method_names(), "datasets": CATALOG, "protocols": protocol_names()}
    sections = _entries((kind, [", ".join(names)]) for kind, names in kinds.items())
    return f"{sections}\n\nFor details: bench list methods|datasets|protocols"


def _defaults(methods: Iterable[str]) -> str:
    return f"Methods: {', '.join(methods)}"


def _entries(entries: Iterable[tuple[str, list[str]]]) -> str:
    wrapper = textwrap.TextWrapper(
        96, "    ", "    ", break_long_words=False, break_on_hyphens=False
    )
    blocks = ([name, *map(wrapper.fill, filter(None, texts))] for name, texts in entries)
    return "\n\n".join(map("\n".join, blocks))
