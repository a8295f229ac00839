"""The console's addresses. Each asks the desk, and hands the answer to a template."""

import time
from typing import Annotated, Any, NamedTuple
from urllib.parse import quote

from fastapi import APIRouter, Depends, FastAPI, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles

from coordinator.api.access import Access, Caller
from coordinator.api.desk import Desk, Viewpoint
from coordinator.api.listing import Filter
from coordinator.api.requests import NewLesson
from coordinator.console.drawing import templates
from coordinator.console.pacing import Pacing
from coordinator.teaching.patterns import usual_bits

_FAILURES_PER_PAGE = 25


class Visit(NamedTuple):
    caller: Caller
    began: float


def add_to(app: FastAPI, desk: Desk, access: Access) -> None:
    router, pacing, who = APIRouter(include_in_schema=False), Pacing(), Depends(access.caller)

    async def arrive(caller: Caller = who) -> Visit:
        return Visit(caller, time.monotonic())

    visiting = Depends(arrive)

    def draw(page: str, visit: Visit, /, **values: Any) -> HTMLResponse:
        html = templates.get_template(f"{page}.html").render(
            values,
            status=desk.status(),
            caller=visit.caller,
            may_change=visit.caller.role == "operator",
        )
        wait = pacing.wait(visit.began, time.monotonic())
        return HTMLResponse(html, headers={"Corrobit-Wait": f"{wait:.2f}"})

    @router.get("/")
    async def incidents(wanted: Annotated[Filter, Query()], visit: Visit = visiting) -> Response:
        listing, filter = await desk.listing(wanted), wanted.model_dump(exclude_defaults=True)
        areas = await desk.areas() if wanted.show != "ended" else []
        return draw("incidents", visit, listing=listing, wanted=wanted, filter=filter, areas=areas)

    @router.get("/incidents/{id}")
    async def incident(id: str, visit: Visit = visiting) -> Response:
        failures = [it["name"] for it in (await desk.failures())["failures"]]
        return draw("incident", visit, why=await desk.explain(id), failures=failures)

    @router.get("/network")
    async def network(
        viewpoint: Annotated[Viewpoint, Query()], visit: Visit = visiting
    ) -> Response:
        return draw("network", visit, network=await desk.network(viewpoint), find=viewpoint.scope)

    @router.get("/vendors")
    async def vendors(visit: Visit = visiting) -> Response:
        return draw("vendors", visit, trust=await desk.trust())

    @router.get("/failures")
    async def failures(
        name: str = "", page: Annotated[int, Query(ge=1)] = 1, visit: Visit = visiting
    ) -> Response:
        book, end = await desk.failures(), page * _FAILURES_PER_PAGE
        found = [it for it in book["failures"] if name.strip().lower() in it["name"].lower()]
        return draw(
            "failures",
            visit,
            book=book,
            shown=found[end - _FAILURES_PER_PAGE : end],
            more=len(found) > end,
            name=name,
            page=page,
            versions=await desk.teacher.versions(),
        )

    @router.get("/teach")
    async def patterns(visit: Visit = visiting) -> Response:
        return draw("patterns", visit, patterns=await desk.patterns())

    @router.get("/teach/{id}")
    async def lesson(id: str, visit: Visit = visiting) -> Response:
        example, pattern = await desk.example(id)
        return draw(
            "lesson",
            visit,
            why=await desk.explain(example["id"]),
            pattern=pattern,
            usual=usual_bits(example, pattern),
            book=await desk.failures(),
        )

    @router.post("/teach/preview", dependencies=[who])
    async def preview(lesson: NewLesson) -> Response:
        found = await desk.preview(lesson, lesson.over)
        return HTMLResponse(templates.get_template("preview.html").render(preview=found))

    @router.get("/login")
    async def login() -> Response:
        return HTMLResponse(templates.get_template("login.html").render())

    app.include_router(router)
    app.mount("/static", StaticFiles(packages=[("coordinator.console", "static")]))


def refusal(request: Request, message: str, code: int) -> Response:
    """What a browser gets in place of a page."""
    if code == 401:
        wanted = request.url.path + (f"?{request.url.query}" if request.url.query else "")
        return RedirectResponse(f"/login?next={quote(wanted, safe='')}", 303)
    return HTMLResponse(templates.get_template("refusal.html").render(message=message), code)
