"""The vendor's side: private detectors, and the node that sends only their bits.

    sources -> syslog -> matching -> monitor, which runs the detectors -> live -> coordinator

`recordings` stands in for the sources in `offline` work. `classifiers`, `learning` and
`supervision` serve the detectors that are models.
"""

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
