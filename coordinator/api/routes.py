"""The JSON API. Each route only hands over to the desk."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import StreamingResponse

from coordinator.api import views
from coordinator.api.access import Access, Caller, Token
from coordinator.api.desk import Desk
from coordinator.api.failures import Failures
from coordinator.api.listing import Listing
from coordinator.api.network import Network
from coordinator.api.requests import (
    ExactFilter,
    ExactViewpoint,
    Login,
    NewLabel,
    NewLesson,
    NewSilence,
    NewToken,
    Note,
    Selection,
)
from coordinator.api.vendors import Trust
from coordinator.engine import Summary, entries
from coordinator.inference.views import Area
from coordinator.teaching.patterns import Pattern
from coordinator.teaching.preview import Preview
from coordinator.teaching.versions import Version

_ACTIONS = {
    "ack": entries.Acknowledged,
    "comment": entries.Commented,
    "resolve": entries.ResolvedByHand,
}


def reading(desk: Desk) -> APIRouter:
    router = APIRouter(tags=["reading"])

    @router.get("/status")
    async def status() -> views.Status:
        return desk.status()

    @router.get("/regions")
    async def regions() -> list[views.RegionStatus]:
        return desk.regions()

    @router.get("/incidents")
    async def list_incidents(wanted: Annotated[Selection, Query()]) -> list[views.Listed]:
        return await desk.incidents(wanted.scope, wanted.failure, wanted.ended)

    @router.get("/listing")
    async def listing(wanted: Annotated[ExactFilter, Query()]) -> Listing:
        """A page of incidents, with symptoms folded under their cause."""
        return await desk.listing(wanted)

    @router.get("/listing.csv", response_class=StreamingResponse)
    async def export(wanted: Annotated[ExactFilter, Query()]) -> StreamingResponse:
        """Every incident that passes the filter, with its comments."""
        headers = {"Content-Disposition": 'attachment; filename="incidents.csv"'}
        return StreamingResponse(desk.export(wanted), media_type="text/csv", headers=headers)

    @router.get("/incidents/{id}")
    async def explain(id: str) -> views.Explanation:
        return await desk.explain(id)

    @router.get("/network")
    async def network(viewpoint: Annotated[ExactViewpoint, Query()]) -> Network:
        return await desk.network(viewpoint)

    @router.get("/areas")
    async def areas() -> list[Area]:
        """Where failures cluster, and the scopes there that have probably failed unreported."""
        return await desk.areas()

    @router.get("/trust")
    async def trust() -> Trust:
        """Bits that are stuck or chatter, and the failures that cannot be seen now."""
        return await desk.trust()

    @router.get("/failures")
    async def failures() -> Failures:
        return await desk.failures()

    @router.get("/patterns")
    async def patterns() -> list[Pattern]:
        """Recent unknown patterns, grouped by likeness."""
        return await desk.patterns()

    @router.get("/versions")
    async def versions() -> list[Version]:
        return await desk.teacher.versions()

    return router


def changing(desk: Desk, access: Access) -> APIRouter:
    router, who = APIRouter(tags=["changing"]), Depends(access.caller)

    @router.post("/incidents/{id}/label")
    async def label(id: str, new: NewLabel, by: Caller = who) -> views.Label:
        """Say what it really was, for calibration."""
        return await desk.label(id, new.failure, new.false_alarm, by.name, new.comment)

    @router.post("/incidents/{id}/{action}")
    async def act(
        id: str,
        action: Literal["ack", "comment", "resolve"],
        note: Note | None = None,
        by: Caller = who,
    ) -> Summary:
        return await desk.act(_ACTIONS[action], id, by.name, note.comment if note else "")

    @router.post("/silences")
    async def silence(new: NewSilence, by: Caller = who) -> views.Silence:
        start, end = (time.timestamp() if time else None for time in (new.start, new.end))
        return await desk.silence(
            new.scope, new.failure, start, end, new.duration, by.name, new.comment
        )

    @router.delete("/silences/{id}")
    async def unsilence(id: str, by: Caller = who) -> views.Silence:
        return await desk.unsilence(id, by.name)

    @router.delete("/nodes/{vendor}/{number}")
    async def forget(vendor: str, number: int, by: Caller = who) -> None:
        await desk.forget(vendor, number, by.name)

    @router.post("/test-page")
    async def test_page(by: Caller = who) -> dict[str, str | None]:
        """Each receiver, with its error or null."""
        return await desk.test_page(by.name)

    @router.post("/reload")
    async def reload(by: Caller = who) -> views.Reloaded:
        return await desk.reload(by.name)

    @router.post("/lessons/preview")
    async def preview(lesson: NewLesson) -> Preview:
        """What the lesson would have changed in the stored history. Nothing changes."""
        return await desk.preview(lesson, lesson.over)

    @router.post("/lessons")
    async def teach(lesson: NewLesson, by: Caller = who) -> Version:
        return await desk.teach(lesson, by.name)

    @router.post("/versions/{number}/restore")
    async def roll_back(number: int, by: Caller = who) -> Version:
        return await desk.teacher.roll_back(number, by.name)

    return router


def admitting(access: Access) -> APIRouter:
    router, who = APIRouter(tags=["access"]), Depends(access.caller)

    @router.post("/session")
    async def log_in(login: Login, request: Request, response: Response) -> None:
        """Trade a token for the console's cookie."""
        await access.log_in(login.token, request, response)

    @router.delete("/session")
    async def log_out(request: Request, response: Response) -> None:
        await access.log_out(request, response)

    @router.get("/tokens")
    async def tokens(by: Caller = who) -> list[Token]:
        return await access.tokens(by)

    @router.post("/tokens")
    async def issue(new: NewToken, by: Caller = who) -> str:
        """The token, which is never shown again."""
        return await access.issue(new.name, new.role, by)

    @router.delete("/tokens/{name}")
    async def revoke(name: str, by: Caller = who) -> None:
        await access.revoke(name, by)

    return router
