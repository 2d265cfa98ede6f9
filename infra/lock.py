"""One job to a folder.

On a disk the kernel holds the lock, so it dies with its job. On S3 it is a lease that the holder renews
by conditional writes: a rival that sees it renewed is refused, and one that sees it lapse takes it.
"""

import json
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from .errors import BusyError, WordbreedError
from .messages import say
from .records import encode
from .store import DiskStore, Store

if TYPE_CHECKING:
    from .s3 import S3Store

LOCK = ".lock"
RENEWALS_PER_LEASE = 10


def hold(store: Store, lease_seconds: float) -> AbstractContextManager[None]:
    """Keep other jobs out of `store` for the length of a `with` block."""
    if isinstance(store, DiskStore):
        return _disk_lock(store)
    from .s3 import S3Store

    assert isinstance(store, S3Store)
    return Lease(store, lease_seconds).held()


def _busy(store: Store) -> BusyError:
    return BusyError(f"Another job is working in {store.uri}. Wait for it to end, or use another folder.")


@contextmanager
def _disk_lock(store: DiskStore) -> Iterator[None]:
    store.root.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(store.root / LOCK).acquire(blocking=False)
    except Timeout:
        raise _busy(store) from None
    with held:
        yield


class Lease:
    def __init__(self, store: "S3Store", seconds: float) -> None:
        self.store, self.seconds = store, seconds
        self.holder = uuid.uuid4().hex
        self.etag: str | None = None
        self.writing = threading.RLock()

    @contextmanager
    def held(self) -> Iterator[None]:
        self._take()
        self.store.fence = self.renew
        ended = threading.Event()
        keeper = threading.Thread(target=self._keep, args=(ended,), daemon=True)
        keeper.start()
        try:
            yield
        finally:
            ended.set()
            keeper.join()
            self.store.fence = None
            with suppress(WordbreedError):
                self._write(seconds=0)

    def renew(self) -> None:
        """Also the fence before each commit: it fails for good once another job has taken over."""
        if not self._write(self.seconds):
            raise BusyError(f"This job's lease on {self.store.uri} lapsed, and another job has taken over.")

    def _take(self) -> None:
        waiting = False
        while (answer := self.store.get(LOCK)) is not None:
            # Both times are the server's, so this machine's clock does not matter. They are whole seconds.
            now = parsedate_to_datetime(
                answer["ResponseMetadata"]["HTTPHeaders"]["date"].split(" GMT")[0] + " GMT"
            )
            age = (now - answer["LastModified"]).total_seconds()
            seconds = json.load(answer["Body"])["seconds"]
            if waiting and seconds and answer["ETag"] != self.etag:
                raise _busy(self.store)
            self.etag = answer["ETag"]
            if not seconds or age > seconds:
                break
            if not waiting:
                say(f"{self.store.uri} is leased; waiting up to {seconds:.0f} s to see if its job is alive.")
            waiting = True
            time.sleep(seconds / RENEWALS_PER_LEASE)
        if not self._write(self.seconds):
            raise _busy(self.store)

    def _keep(self, ended: threading.Event) -> None:
        while not ended.wait(self.seconds / RENEWALS_PER_LEASE):
            with suppress(WordbreedError):  # the next commit reports it, if it lasts
                self.renew()

    def _write(self, seconds: float) -> bool:
        data = encode({"version": 1, "holder": self.holder, "seconds": seconds, "nonce": uuid.uuid4().hex})
        with self.writing:
            etag = self.store.put_if(LOCK, data, self.etag)
            if etag is None:
                # A write of ours may have landed while its answer was lost.
                answer = self.store.get(LOCK)
                if answer is None or json.load(answer["Body"])["holder"] != self.holder:
                    return False
                etag = self.store.put_if(LOCK, data, answer["ETag"])
            self.etag = etag or self.etag
            return etag is not None
