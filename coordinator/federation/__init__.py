"""The operator's description of a federation: its vendors, scopes and failures."""

from coordinator.federation.failures import Failure, Severity, Signature
from coordinator.federation.layout import Layout
from coordinator.federation.model import Federation
from coordinator.federation.scopes import Scope, Scopes

__all__ = ["Failure", "Federation", "Layout", "Scope", "Scopes", "Severity", "Signature"]
