"""Syslog over UDP, TCP and TLS."""

from vendor_node.sources.base import Outlet, Source


class Syslog(Source):
    feeds = "lines"
    syslog: str

    async def run(self, outlet: Outlet) -> None:
        raise NotImplementedError
