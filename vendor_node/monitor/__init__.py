"""From matched lines and readings to changes of bits, on a clock that is handed in.

intake -> tracks (one for each detector and component) -> board (one cell for each bit)
"""

from vendor_node.monitor.evidence import Evidence
from vendor_node.monitor.monitor import Monitor

__all__ = ["Evidence", "Monitor"]
