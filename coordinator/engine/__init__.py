"""From journal entries to incidents. Live running, restart and replay all use this one engine.

Nothing here touches a socket, a file or a clock: every entry brings its own time. The flow is
`join` (bits per scope), `timing` and `diagnosis` (which incident they make), `paging` (who is
woken, and when) and `broadcast` (what each vendor is told).
"""

from coordinator.engine.effects import Effects, Event, Notice
from coordinator.engine.engine import Engine
from coordinator.engine.incident import Incident, Outcome
from coordinator.engine.summary import Summary

__all__ = ["Effects", "Engine", "Event", "Incident", "Notice", "Outcome", "Summary"]
