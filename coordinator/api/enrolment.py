"""The API's routes for inviting, confining and revoking nodes."""

import logging
import time
from typing import Annotated

from fastapi import APIRouter, Depends
from pydantic import Field

from coordinator.api.access import Access, Caller
from coordinator.api.requests import Body
from coordinator.api.views import Enrolled, Invited
from coordinator.service.coordinator import Coordinator
from coordinator.service.nodes import MAX_NODE_NUMBER
from coordinator.service.reach import Reach, is_glob
from coordinator.store.enrolments import Enrolment
from corrobit.address import Address
from corrobit.config import Duration
from corrobit.errors import InputError
from corrobit.text import suggest
from corrobit.times import format_time
from corrobit.tls import hosts_in

log = logging.getLogger(__name__)

MAX_SCOPES = 100_000
_LONGEST_INVITATION = 30 * 86400


class Choice(Body):
    who: str = Field(max_length=200)
    """A vendor, a node such as optical/2, or an enrolment's id."""


class Confinement(Choice):
    scopes: Annotated[tuple[str, ...], Field(max_length=MAX_SCOPES)] = ()


class NewInvitation(Confinement):
    address: str | None = None
    """What the node will dial. By default, the first name in our certificate, and our port."""
    duration: Duration = Field(ge=1, le=_LONGEST_INVITATION)


def routes(coordinator: Coordinator, access: Access) -> APIRouter:
    router, registry, caller = (
        APIRouter(tags=["enrolment"]),
        coordinator.registry,
        Depends(access.caller),
    )

    def chosen(who: str) -> list[str]:
        if (id := who.strip().lower()) in registry.by_id and id not in _vendors(coordinator):
            return [id]
        vendor, node = _node_in(who, coordinator)
        theirs = [it for it in registry.by_id.values() if it.vendor == vendor and not it.revoked]
        if node is None:
            return [it.id for it in theirs]
        reporter = coordinator.nodes.latest.get((vendor, node))
        in_use = reporter and reporter.call.caller.enrolment
        if any(it.id == in_use and it.node is None for it in theirs):
            raise InputError(
                f"{vendor}/{node} uses a certificate that any of {vendor}'s nodes may share. "
                f"To act on all that do, name its id: {in_use}."
            )
        if ids := [it.id for it in theirs if it.node == node]:
            return ids
        raise InputError(f"{vendor}/{node} is not enrolled. `corrobit enrolments` lists who is.")

    def changed(ids: list[str], deed: str, by: Caller) -> list[Enrolled]:
        coordinator.gate.review()
        log.info("%s %s the enrolments %s", by.name, deed, ", ".join(ids))
        return [_view(registry.by_id[id]) for id in ids]

    @router.get("/enrolments")
    async def list_enrolments() -> list[Enrolled]:
        await registry.refresh()
        return [_view(it) for it in registry.by_id.values() if it.id != it.vendor]

    @router.post("/enrolments")
    async def invite(new: NewInvitation, by: Caller = caller) -> Invited:
        vendor, node = _node_in(new.who, coordinator)
        scopes = _checked(new.scopes, coordinator)
        address = _dialled(new.address, coordinator)
        made, invitation = await registry.invite(
            vendor, node or 1, scopes, address, new.duration, by.name
        )
        (enrolled,) = changed([made.id], "made", by)
        return {**enrolled, "invitation": str(invitation), "address": str(address)}

    @router.post("/enrolments/confine")
    async def confine(new: Confinement, by: Caller = caller) -> list[Enrolled]:
        await registry.refresh()
        if not (ids := chosen(new.who)):
            raise InputError(f"{new.who} has no enrolment. Invite a node first.")
        await registry.confine(ids, _checked(new.scopes, coordinator))
        return changed(ids, "confined", by)

    @router.post("/enrolments/revoke")
    async def revoke(choice: Choice, by: Caller = caller) -> list[Enrolled]:
        await registry.refresh()
        if (vendor := choice.who.strip().lower()) in _vendors(coordinator):
            await registry.revoke_unseen(vendor, by.name)
        await registry.revoke(ids := chosen(choice.who), by.name)
        return changed(ids, "revoked", by)

    return router


def _vendors(coordinator: Coordinator) -> dict[str, int]:
    return coordinator.engine.federation.layout.widths


def _node_in(who: str, coordinator: Coordinator) -> tuple[str, int | None]:
    vendor, slash, number = who.strip().lower().partition("/")
    if vendor not in (vendors := _vendors(coordinator)):
        raise InputError(f'"{vendor}" is no vendor. {suggest(vendor, vendors)}')
    if slash and not (number.isdecimal() and 1 <= int(number) <= MAX_NODE_NUMBER):
        raise InputError(f'"{who}" is not a node. Write it like {vendor}/2.')
    return vendor, int(number) if slash else None


def _checked(patterns: tuple[str, ...], coordinator: Coordinator) -> tuple[str, ...]:
    scopes = coordinator.engine.federation.scopes
    for pattern in patterns:
        if is_glob(pattern):
            reach = Reach((pattern,))
            if all(reach.outside([scope]) for scope in scopes):
                raise InputError(f'"{pattern}" matches no scope. Check it against scopes.csv.')
        elif pattern not in scopes:
            raise InputError(f'"{pattern}" is no scope. {suggest(pattern, scopes)}')
    return patterns


def _dialled(written: str | None, coordinator: Coordinator) -> Address:
    if written:
        return Address.parse(written)
    own = coordinator.site.credentials and coordinator.registry.own_credentials()
    hosts = hosts_in(own.certificate) if own else []
    return Address(hosts[0] if hosts else "localhost", coordinator.port)


def _view(it: Enrolment) -> Enrolled:
    has_expired = it.expires < time.time()
    state = "expired" if has_expired else "invited" if it.key is None else "joined"
    return {
        "id": it.id,
        "vendor": it.vendor,
        "node": it.node,
        "state": "revoked" if it.revoked else state,
        "scopes": list(it.scopes),
        "expires": format_time(it.expires),
        "by": it.revoked_by or it.by or None,
    }
