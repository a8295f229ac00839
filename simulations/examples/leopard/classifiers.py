"""The three companies' private classifiers. In earnest, each would keep its own to itself."""

from collections.abc import Mapping


def leopard(photo: Mapping[str, float]) -> bool:
    return photo["spots"] / 40 + photo["tawny"] > 1


def jungle(photo: Mapping[str, float]) -> bool:
    return photo["leaves"] / 900 + photo["green"] > 1


def city(photo: Mapping[str, float]) -> bool:
    return photo["edges"] / 300 + photo["grey"] > 1
