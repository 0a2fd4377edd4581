"""Puts the routes together, behind one guard."""

from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from sqlalchemy.exc import OperationalError
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware.gzip import GZipMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from spyhop.errors import SpyhopError
from spyhop_shore import routes
from spyhop_shore.chart.land import land
from spyhop_shore.service import Shore
from spyhop_shore.web import api_advisories, api_ferry, api_reports, bridge, fleet, review, session
from spyhop_shore.web.news import News
from spyhop_shore.web.rendering import render

MAX_BODY_BYTES = {"/api/v1/route": routes.MAX_BYTES, "/api/v1/ais": 1_000_000}
POLICY = b"default-src 'self'; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'; form-action 'self'"
HEADERS = {
    b"content-security-policy": POLICY,
    b"referrer-policy": b"no-referrer",
    b"x-content-type-options": b"nosniff",
    b"cache-control": b"private, no-cache",
}


def make_app(shore: Shore) -> FastAPI:
    land(shore.home.coast)  # a bad file stops the start, not a page
    app = FastAPI(title="Spyhop shore", version="1", docs_url=None, redoc_url=None)  # those load from a CDN
    app.state.shore, app.state.news = shore, News(shore)
    for api in (api_advisories, api_ferry, api_reports):
        app.include_router(api.router, prefix="/api/v1")
    for pages in (bridge, review, fleet, session):
        app.include_router(pages.router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for kind in (HTTPException, RequestValidationError, SpyhopError, OperationalError):
        app.add_exception_handler(kind, _refuse)
    app.add_middleware(GZipMiddleware, compresslevel=3)
    app.add_middleware(BlankMeansUnset)
    app.add_middleware(Guard)
    return app


def _refuse(request: Request, error: Exception) -> Response:
    status, detail, headers = 422, str(error), None
    if isinstance(error, HTTPException):
        status, detail, headers = error.status_code, error.detail, error.headers
    elif isinstance(error, RequestValidationError):
        detail = "; ".join(map(_in_words, error.errors()[:5]))
    elif isinstance(error, OperationalError):
        status, detail = 503, "the archive does not answer"
    if request.url.path.startswith("/api/") or "text/html" not in request.headers.get("accept", ""):
        return JSONResponse({"detail": detail}, status, headers)
    if status == 401:
        return RedirectResponse("/signin", 303)
    return render(request, "refused.html", None, status=status, detail=detail)


def _in_words(fault: dict[str, Any]) -> str:
    if fault["type"] == "json_invalid":
        return f"the body is not JSON: {fault['ctx']['error']}, at character {fault['loc'][-1]}"
    if fault["loc"] == ("body",):
        return "send a JSON object, with Content-Type: application/json"
    return f"{fault['loc'][-1]}: {fault['msg']}"


class BlankMeansUnset:
    """Forms and hand-made URLs send `?buoy=&limit=` for what they leave out."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if query := scope.get("query_string"):
            scope["query_string"] = b"&".join(pair for pair in query.split(b"&") if pair.partition(b"=")[2])
        await self._app(scope, receive, send)


class Guard:
    """Refuses a long body before it is read, and lets pages load nothing from other hosts."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = list((HEADERS | dict(message["headers"])).items())
            await send(message)

        app = self._app
        if scope["type"] == "http":
            headers, limit = Headers(scope=scope), MAX_BODY_BYTES.get(scope["path"], 10_000)
            if "transfer-encoding" in headers:
                app = JSONResponse({"detail": "send a Content-Length"}, 411)
            elif int(headers.get("content-length", 0)) > limit:
                app = JSONResponse({"detail": f"this takes at most {limit:,} bytes"}, 413)
        await app(scope, receive, send_with_headers)
