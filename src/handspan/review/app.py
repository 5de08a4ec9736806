"""The page's addresses. Runs are known by their place in the list, and assets by name: no path comes from a request."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from handspan.model.errors import HandspanError
from handspan.review import media
from handspan.review.service import ReviewService
from handspan.store.journal import StaleError

PAGE = Path(__file__).with_name("page")
TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
LARGEST_REQUEST = 100_000
Fields = dict[str, Any]


def build_app(service: ReviewService) -> Starlette:
    def run_of(fields: Fields) -> Any:
        return service.using(fields["run"])

    def frames_of(fields: Fields) -> range:
        return range(int(fields["start"]), int(fields["stop"]))

    reads: dict[str, Callable[[Fields], Any]] = {
        "/api/state": lambda _: service.state(),
        "/api/runs/{run:int}/times": lambda f: Response(service.times(f["run"]), media_type="application/octet-stream"),
        "/api/runs/{run:int}/people": lambda f: service.people(f["run"]),
        "/api/runs/{run:int}/rows": lambda f: service.rows(f["run"], frames_of(f)),
        "/api/runs/{run:int}/gaze": lambda f: service.gaze(f["run"], frames_of(f)),
        "/api/runs/{run:int}/timeline": lambda f: service.timeline(f["run"], frames_of(f), int(f["columns"])),
        "/api/runs/{run:int}/audit": lambda f: service.audit(f["run"]),
        "/api/runs/{run:int}/sound": lambda f: media.sound(run_of(f), float(f["start"]), float(f["seconds"])),
        "/api/runs/{run:int}/pictures/{frame:int}": lambda f: media.image(run_of(f), f["frame"], int(f.get("side", 0))),
    }
    writes: dict[str, Callable[[Fields], Any]] = {
        "/api/runs/{run:int}/answer": lambda f: service.answer(f["run"], f["revision"], f["answer"]),
        "/api/runs/{run:int}/undo": lambda f: service.move(f["run"], f["revision"], redo=False),
        "/api/runs/{run:int}/redo": lambda f: service.move(f["run"], f["revision"], redo=True),
        "/api/runs/{run:int}/skip": lambda f: service.skip(f["run"], f["question"]),
        "/api/runs/{run:int}/audit": lambda f: service.add_audit(f["run"], int(f["frame"]), f["people"], f.get("gaze")),
        "/api/runs/{run:int}/prepare": lambda f: media.prepare(run_of(f), int(f["frame"])),
        "/api/refresh": lambda _: service.refresh(),
    }
    routes = [
        Route(path, _endpoint(call), methods=[method])
        for method, calls in (("GET", reads), ("POST", writes))
        for path, call in calls.items()
    ]
    return Starlette(routes=routes + asset_routes(PAGE))


def asset_routes(*folders: Path) -> list[Route]:
    """Of two files with one name, that of the earlier folder is served."""
    files = (file for folder in folders for file in folder.iterdir() if file.suffix in TYPES)
    return [Route("/" + file.name.replace("index.html", ""), _endpoint(_asset(file))) for file in files]


def _asset(file: Path) -> Callable[[Fields], Response]:
    return lambda _: Response(file.read_bytes(), media_type=TYPES[file.suffix])


def _endpoint(call: Callable[[Fields], Any]) -> Callable[[Request], Any]:
    async def endpoint(request: Request) -> Response:
        try:
            body = b""
            async for piece in request.stream():
                if len(body := body + piece) > LARGEST_REQUEST:
                    return JSONResponse({"error": "The request is too large."}, 413)
            result = await run_in_threadpool(
                call, dict(request.query_params) | json.loads(body or b"{}") | request.path_params
            )
        except HandspanError as error:
            return JSONResponse({"error": str(error)}, 409 if isinstance(error, StaleError) else 422)
        except (LookupError, TypeError, ValueError, RecursionError) as error:
            return JSONResponse({"error": f"The request is malformed ({error!r})."}, 400)
        return result if isinstance(result, Response) else JSONResponse(result)

    return endpoint
