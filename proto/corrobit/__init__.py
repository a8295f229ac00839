"""What the coordinator and a vendor's node share: the protocol, errors, file reading and TLS."""

__version__ = "0.1.0"
