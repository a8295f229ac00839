"""The operator's side: joins the vendors' bits, names failures and runs incidents."""

from typing import TYPE_CHECKING

from corrobit import lazy

if TYPE_CHECKING:
    from coordinator.classifier.model import Classifier
    from coordinator.classifier.rates import Rates
    from coordinator.classifier.settings import Noise, PaperSettings

__all__ = ["Classifier", "Noise", "PaperSettings", "Rates"]

__getattr__ = lazy.exports(
    __name__,
    {
        "Classifier": "classifier.model",
        "Noise": "classifier.settings",
        "PaperSettings": "classifier.settings",
        "Rates": "classifier.rates",
    },
)
