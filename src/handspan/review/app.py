"""The page's addresses. Runs are known by their place in the list, and assets by name: no path comes from a request."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from handspan.model.errors import HandspanError
from handspan.review import media
from handspan.review.requests import Frame, MalformedError, Pixels, Seconds, bound, fields_of
from handspan.review.service import ReviewService
from handspan.store.journal import StaleError

PAGE = Path(__file__).with_name("page")
TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
LARGEST_REQUEST = 100_000


def build_app(service: ReviewService) -> Starlette:
    with_video = service.study.with_video

    def times(run: int) -> Response:
        return Response(service.times(run), media_type="application/octet-stream")

    def sound(run: int, start: Seconds, seconds: Annotated[float, msgspec.Meta(ge=0)]) -> Response:
        with with_video(run) as opened:
            return media.sound(opened, start, seconds)

    def waveform(run: int, start: Seconds) -> Response:
        with with_video(run) as opened:
            return media.waveform(opened, start)

    def image(run: int, frame: Frame, side: int = 0) -> Response:
        with with_video(run) as opened:
            return media.image(opened, frame, side)

    def portrait(run: int, frame: Frame, x: Pixels, y: Pixels, side: Pixels) -> Response:
        with with_video(run) as opened:
            return media.portrait(opened, frame, x, y, side)

    def prepare(run: int, frame: Frame) -> None:
        with with_video(run) as opened:
            media.prepare(opened, frame)

    reads: dict[str, Callable[..., Any]] = {
        "/api/state": service.state,
        "/api/runs/{run:int}/times": times,
        "/api/runs/{run:int}/people": service.people,
        "/api/runs/{run:int}/rows": service.rows,
        "/api/runs/{run:int}/gaze": service.gaze,
        "/api/runs/{run:int}/timeline": service.timeline,
        "/api/runs/{run:int}/audit": service.audit,
        "/api/runs/{run:int}/sound": sound,
        "/api/runs/{run:int}/waveform": waveform,
        "/api/runs/{run:int}/portraits/{frame:int}": portrait,
        "/api/runs/{run:int}/pictures/{frame:int}": image,
    }
    writes: dict[str, Callable[..., Any]] = {
        "/api/runs/{run:int}/answer": service.answer,
        "/api/runs/{run:int}/undo": service.undo,
        "/api/runs/{run:int}/redo": service.redo,
        "/api/runs/{run:int}/next-span": service.next_span,
        "/api/runs/{run:int}/audit": service.add_audit,
        "/api/runs/{run:int}/audit/undo": service.undo_audit,
        "/api/runs/{run:int}/prepare": prepare,
        "/api/refresh": service.refresh,
    }
    routes = [
        Route(path, _endpoint(call, service), methods=[method])
        for method, calls in (("GET", reads), ("POST", writes))
        for path, call in calls.items()
    ]
    return Starlette(routes=routes + asset_routes(PAGE), exception_handlers={Exception: _our_fault})


def asset_routes(*folders: Path) -> list[Route]:
    """Of two files with one name, that of the earlier folder is served."""
    files = (file for folder in folders for file in folder.iterdir() if file.suffix in TYPES)
    return [Route("/" + file.name.replace("index.html", ""), _asset(file)) for file in files]


def _asset(file: Path) -> Callable[[Request], Response]:
    return lambda _: Response(file.read_bytes(), media_type=TYPES[file.suffix])


def _endpoint(call: Callable[..., Any], service: ReviewService) -> Callable[[Request], Any]:
    async def endpoint(request: Request) -> Response:
        # A new tab renews the cookie for old ones too, which would then mix two recordings.
        if request.headers.get("x-launch", service.launch) != service.launch:
            return JSONResponse({"error": "This tab is from an earlier review. Reload it."}, 410)
        try:
            body = b""
            async for piece in request.stream():
                if len(body := body + piece) > LARGEST_REQUEST:
                    return JSONResponse({"error": "The request is too large."}, 413)
            if request.path_params.get("run", 0) >= len(service.runs):
                raise MalformedError("there is no such run")
            fields = dict(request.query_params) | fields_of(body) | request.path_params
            result = await run_in_threadpool(bound(call, fields))
        except HandspanError as error:
            return JSONResponse({"error": _rounded(str(error))}, 409 if isinstance(error, StaleError) else 422)
        except MalformedError as error:
            return JSONResponse({"error": f"The request is malformed ({ascii(str(error))[1:-1]})."}, 400)
        return result if isinstance(result, Response) else JSONResponse(result)

    return endpoint


def _rounded(message: str) -> str:
    """Messages quote the numbers that were given, and the page's are not ones that a person typed."""
    return re.sub(r"\d+\.\d{7,}", lambda number: f"{float(number[0]):.3f}", message)


def _our_fault(request: Request, error: Exception) -> Response:
    """The server then prints the traceback."""
    return JSONResponse({"error": "This is a fault in Handspan. The terminal where it runs shows the details."}, 500)
