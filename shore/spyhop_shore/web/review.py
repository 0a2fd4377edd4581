"""The review queue, and one report's evidence laid out for a decision."""

from dataclasses import replace
from functools import lru_cache
from typing import Annotated, Any
from urllib.parse import urlencode

import numpy as np
from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse

from spyhop.evidence import Scores
from spyhop_shore import media
from spyhop_shore.archive import evidence, reports
from spyhop_shore.geography import polar
from spyhop_shore.service import Shore
from spyhop_shore.validation.judge import bearings_of
from spyhop_shore.validation.scores import second_opinion
from spyhop_shore.web.access import Here, Viewer
from spyhop_shore.web.api_reports import Selection, report_or_404
from spyhop_shore.web.rendering import render

router = APIRouter()
QUEUE = 40
Wanted = Annotated[Selection, Depends()]


@router.get("/review")
@router.get("/review/{id}")
def review(request: Request, shore: Here, user: Viewer, wanted: Wanted, id: int | None = None) -> Response:
    if "show" not in request.query_params:
        wanted = wanted.model_copy(update={"show": "unreviewed"})
    kept = urlencode(wanted.model_dump(exclude_none=True))
    with shore.archive.reading() as db:
        queue = wanted.find(db, QUEUE)
        if id is None and queue:
            # The address names the report, so news never swaps it under a reviewer's hand.
            return RedirectResponse(f"/review/{queue[0].id}?{kept}", 303)
        report = report_or_404(db, id) if id is not None else None
        history = reports.history(db, report.id) if report else []
    plots = _plots(shore, report.id, report.species) if report and report.evidence == "checked" else None
    values: dict[str, Any] = {"queue": queue, "wanted": wanted, "kept": kept, "full": len(queue) == QUEUE}
    return render(request, "review.html", user, report=report, history=history, plots=plots, **values)


@lru_cache(maxsize=32)
def _plots(shore: Shore, id: int, species: str) -> dict[str, Any] | None:
    with shore.archive.reading() as db:
        if not (bundle := evidence.load(db, id)):
            return None
    held, model = bundle.evidence, shore.validator.model(species)
    series = [(scores.species, scores) for scores in held.scores]
    if model and (second := second_opinion(held, model)):
        series.append(("shore", second))
    series = [(name, scores) for name, scores in series if len(scores.logits)]
    end_s = max((scores.end_s for _, scores in series), default=0.0)
    span_s = max((end_s - scores.start_s for _, scores in series), default=1.0)
    bearings = bearings_of(
        bundle if species == "sperm" else replace(bundle, evidence=replace(held, snippets=()))
    )
    aimed = [click for click in bearings.clicks if click.bearing_deg is not None]
    pictures = {kind: media.spectrogram(held, kind) for kind in media.kinds(species, held)}
    return {
        "pictures": [
            {
                "kind": kind,
                "seconds": p.seconds,
                "top_hz": p.top_hz,
                "audible": kind != "clicks" or held.snippets,
            }
            for kind, p in pictures.items()
            if p
        ],
        "edges_hz": model.front_end.edges_hz if model else None,
        "speed_up": media.SPEED_UP,
        "scores": [(name, _steps(scores, end_s, span_s)) for name, scores in series],
        "span_s": span_s,
        # From above: a click from straight below is at the centre, and one from the horizon on the rim.
        "clicks": polar(
            [c.bearing_deg or 0 for c in aimed], [1 - abs(c.elevation_deg or 0) / 90 for c in aimed]
        ),
        "tracks": bearings.tracks,
    }


def _steps(scores: Scores, end_s: float, span_s: float) -> str:
    """An SVG path in a box of 1,000 by 100."""
    starts = np.arange(0, len(scores.logits), max(1, len(scores.logits) // 500))
    heights = 100 - 100 / (1 + np.exp(-np.maximum.reduceat(scores.logits, starts).clip(-30, 30)))
    edges = 1000 * (
        1 + (scores.start_s + np.append(starts, len(scores.logits)) * scores.step_s - end_s) / span_s
    )
    return (
        f"M{edges[0]:.0f} 100"
        + "".join(f"V{y:.0f}H{x:.0f}" for x, y in zip(edges[1:], heights, strict=True))
        + "V100"
    )
