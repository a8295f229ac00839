"""Syslog lines as equipment really writes them."""

from vendor_node.syslog.header import MAX_LINE_BYTES, Parser, Record, unwrap

__all__ = ["MAX_LINE_BYTES", "Parser", "Record", "unwrap"]
