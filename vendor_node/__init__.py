"""The vendor's side: private detectors, and the node that sends only their bits."""

from typing import TYPE_CHECKING

from corrobit.lazy import exports

if TYPE_CHECKING:
    from vendor_node.live.api import Node
    from vendor_node.monitor import Monitor
    from vendor_node.observations import Reading
    from vendor_node.settings import NodeSettings

__all__ = ["Monitor", "Node", "NodeSettings", "Reading"]

__getattr__ = exports(
    __name__,
    {
        "Monitor": "monitor",
        "Node": "live.api",
        "NodeSettings": "settings",
        "Reading": "observations",
    },
)
