"""The JSON API. Each route only hands over to the desk."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query
from pydantic import AwareDatetime, ConfigDict, Field

from coordinator.api import status, views
from coordinator.api.desk import Desk
from coordinator.engine import Summary, entries
from coordinator.service.coordinator import Coordinator
from corrobit.config import Duration, Model
from corrobit.errors import InputError

MAX_COMMENT = 10_000
MAX_ENDED = 10_000

_ACTIONS = {
    "ack": entries.Acknowledged,
    "comment": entries.Commented,
    "resolve": entries.ResolvedByHand,
}


class Note(Model):
    # FastAPI warns of a body whose model is not built yet.
    model_config = ConfigDict(defer_build=False)

    comment: str = Field(default="", max_length=MAX_COMMENT)


class NewSilence(Note):
    scope: str | None = None
    failure: str | None = None
    start: AwareDatetime | None = None
    end: AwareDatetime | None = None
    duration: Duration | None = None


def routes(coordinator: Coordinator, caller: Callable[..., Awaitable[str]]) -> APIRouter:
    """`caller` is a dependency that checks the token and gives the caller's name."""
    router = APIRouter(prefix="/api/v1", dependencies=[Depends(caller)])
    desk, by_caller = Desk(coordinator), Depends(caller)

    @router.get("/status")
    async def get_status() -> views.Status:
        return status.status(coordinator)

    @router.get("/incidents")
    async def list_incidents(
        scope: str | None = None,
        failure: str | None = None,
        ended: Annotated[int, Query(ge=0, le=MAX_ENDED)] = 0,
    ) -> list[views.Listed]:
        return await desk.incidents(scope, failure, ended)

    @router.get("/incidents/{id}")
    async def explain(id: str) -> views.Explanation:
        return await desk.explain(id)

    @router.post("/incidents/{id}/{action}")
    async def act(
        id: str, action: Literal["ack", "comment", "resolve"], note: Note, by: str = by_caller
    ) -> Summary:
        return await desk.act(_ACTIONS[action], id, by, note.comment)

    @router.post("/silences")
    async def silence(new: NewSilence, by: str = by_caller) -> views.Silence:
        start, end = (time.timestamp() if time else None for time in (new.start, new.end))
        return await desk.silence(new.scope, new.failure, start, end, new.duration, by, new.comment)

    @router.delete("/silences/{id}")
    async def unsilence(id: str, by: str = by_caller) -> views.Silence:
        return await desk.unsilence(id, by)

    @router.delete("/nodes/{vendor}/{number}")
    async def forget(vendor: str, number: int, by: str = by_caller) -> None:
        await desk.forget(vendor, number, by)

    @router.post("/test-page")
    async def test_page(by: str = by_caller) -> dict[str, str | None]:
        """Each receiver, with its error or null."""
        if not coordinator.courier.receivers:
            raise InputError("There is no receiver. Add one under `delivery:` and reload.")
        return await coordinator.courier.test(by)

    @router.post("/reload")
    async def reload() -> None:
        await coordinator.reload()

    return router
