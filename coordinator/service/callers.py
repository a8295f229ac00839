"""Who is calling, by their certificate, and how a call is turned down."""

import math
import time
from typing import Any, NamedTuple

import grpc
from cryptography import x509

from corrobit.tls import Identity

Context = grpc.aio.ServicerContext[Any, Any]


class StatusError(Exception):
    """Ends a call with a gRPC status."""

    def __init__(self, code: grpc.StatusCode, message: str):
        super().__init__(message)
        self.code = code


def invalid(message: str) -> StatusError:
    return StatusError(grpc.StatusCode.INVALID_ARGUMENT, message)


class Caller(NamedTuple):
    identity: Identity | None
    """None only under --plaintext, where a caller is whoever it says."""
    expires: float

    @classmethod
    def of(cls, context: Context, plaintext: bool) -> "Caller":
        if plaintext:
            return cls(None, math.inf)
        (pem,) = context.auth_context()["x509_pem_cert"]
        certificate = x509.load_pem_x509_certificate(pem)
        if (identity := Identity.of(certificate)) is None:
            message = (
                "This certificate names nobody. Ask the operator for one from `corrobit init`."
            )
            raise StatusError(grpc.StatusCode.UNAUTHENTICATED, message)
        caller = cls(identity, certificate.not_valid_after_utc.timestamp())
        caller.check_expiry()
        return caller

    def check_expiry(self) -> None:
        """A connection outlives the handshake that checked its certificate."""
        if time.time() > self.expires:
            message = "This certificate has expired. Ask the operator for a new one."
            raise StatusError(grpc.StatusCode.UNAUTHENTICATED, message)

    def require(self, role: str, name: str) -> None:
        if self.identity not in (None, (role, name)):
            assert self.identity is not None
            raise StatusError(
                grpc.StatusCode.PERMISSION_DENIED,
                f"This certificate is for {self.identity.role} {self.identity.name}, and cannot "
                f"act as {role} {name[:64]}. Use that party's own certificate.",
            )
