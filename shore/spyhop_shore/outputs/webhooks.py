"""Posts every notice to a URL, in order and at least once. Its place is in the archive, so a restart loses none."""

import hashlib
import hmac
import logging

from sqlalchemy import func, select

from spyhop.clock import Clock
from spyhop_shore.advisories import Notice
from spyhop_shore.archive import Archive, advisories, upsert
from spyhop_shore.archive.tables import notices, state
from spyhop_shore.config import Webhook
from spyhop_shore.workers import Worker

log = logging.getLogger(__name__)
POLL_S, FIRST_RETRY_S, LONGEST_RETRY_S = 0.2, 0.5, 60.0
UNACCEPTABLE = (400, 409, 413, 422)  # the receiver has read this notice and will never take it


class Deliverer:
    def __init__(self, archive: Archive, webhook: Webhook, clock: Clock) -> None:
        import httpx

        self._archive, self._webhook, self._clock = archive, webhook, clock
        self._url = str(webhook.url)
        self._name = "webhook " + hashlib.sha256(self._url.encode()).hexdigest()[:16]  # it may hold a secret
        self._client, self._errors = httpx.Client(timeout=10), (httpx.HTTPError, httpx.InvalidURL)
        self._retry_s = 0.0
        self.worker = Worker(f"webhook {webhook.url.host}", self._step)
        with archive.reading() as db:
            place = db.scalar(select(state.c.value).where(state.c.name == self._name))
            self._move_to(place if place is not None else db.scalar(select(func.max(notices.c.id))) or 0)

    def _move_to(self, place: int) -> None:
        with self._archive.writing(news=False) as db:
            upsert(db, state, [{"name": self._name, "value": place}])
        self._place = place

    def _step(self) -> None:
        if self.worker.stopping.wait(self._retry_s):
            return
        with self._archive.reading() as db:
            waiting = advisories.find_notices(db, notices.c.id > self._place, limit=1)
        if not waiting:
            self.worker.stopping.wait(POLL_S)
            return
        if waiting[0].advisory.expires > self._clock.now():  # a stale warning is never sent
            self._retry_s = min(2 * self._retry_s or FIRST_RETRY_S, LONGEST_RETRY_S)
            self._post(waiting[0])
        self._retry_s = 0.0
        self._move_to(waiting[0].id)

    def _post(self, notice: Notice) -> None:
        body = notice.model_dump_json().encode()
        headers = {"Content-Type": "application/json", "Spyhop-Notice": str(notice.id)}
        if self._webhook.secret:
            headers["Spyhop-Signature"] = (
                "sha256=" + hmac.digest(self._webhook.secret.encode(), body, "sha256").hex()
            )
        try:
            with self._client.stream("POST", self._url, content=body, headers=headers) as answer:
                status = answer.status_code
        except self._errors as error:
            raise ConnectionError(type(error).__name__) from error
        if status in UNACCEPTABLE:
            log.warning("%s refused notice %d with status %d", self.worker.name, notice.id, status)
        elif not 200 <= status < 300:
            raise ConnectionError(f"status {status}")
