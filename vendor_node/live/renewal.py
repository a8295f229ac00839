"""Keeping the node's certificate fresh. The request is empty: the handshake shows the key."""

import asyncio
import dataclasses
import logging
import time
from pathlib import Path

import grpc

from corrobit import tls
from corrobit.errors import InputError
from corrobit.times import format_time
from corrobit.tls import Credentials
from corrobit.v1 import enrolment_pb2 as pb

log = logging.getLogger(__name__)

_RENEW = "/corrobit.v1.Enrolment/Renew"
_LONGEST_PAUSE, _SHORTEST_PAUSE = 60, 0.2
_ANSWER_WITHIN = 30


async def until_renewed(
    channel: grpc.aio.Channel, used: Credentials, folder: Path, vendor: str
) -> None:
    """Return once the folder holds a newer certificate than `used`, whoever put it there."""
    renew: grpc.aio.UnaryUnaryMultiCallable[bytes, pb.Issued]
    renew, said = channel.unary_unary(_RENEW, None, pb.Issued.FromString), ""
    while True:
        now = time.time()
        pause = used.renewal_due - now if now < used.renewal_due else (used.expires - now) / 10
        await asyncio.sleep(min(max(pause, _SHORTEST_PAUSE), _LONGEST_PAUSE))
        try:
            if Credentials.load(folder, "vendor", vendor) != used:
                return
            if time.time() >= used.renewal_due:
                pem = (await renew(b"", timeout=_ANSWER_WITHIN)).certificate.encode()
                path = folder / f"{vendor}.crt"
                new = dataclasses.replace(used, certificate=pem)
                new.check(folder, "vendor", vendor)
                tls.save(path, pem)
                log.info("renewed the certificate until %s", format_time(new.expires))
                return
        except (grpc.aio.AioRpcError, InputError, OSError) as error:
            cause = str(error.details() if isinstance(error, grpc.aio.AioRpcError) else error)
            if said != (said := cause):
                until = format_time(used.expires)
                log.warning("the certificate expires at %s and is not renewed: %s", until, cause)
