"""One job to a folder.

On a disk the kernel holds the lock, so it dies with its job. On S3 it is a lease that the holder renews
by conditional writes: a rival that sees it renewed is refused, and one that sees it lapse takes it.
"""

import fcntl
import json
import math
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING

from ..errors import BusyError, WordbreedError
from ..messages import say
from ..records import RecordFormat, decode, encode
from .disk import DiskStore
from .store import Store

if TYPE_CHECKING:
    from .s3 import S3Store

LOCK = ".lock"
LEASE_FORMAT = RecordFormat(1, ("holder", "seconds"), remedy="Use another folder, or move that file.")
RENEWALS_PER_LEASE = 5


def hold(store: Store, lease_seconds: float) -> AbstractContextManager[None]:
    """Keep other jobs out of `store` for the length of a `with` block."""
    if isinstance(store, DiskStore):
        return _disk_lock(store)
    from .s3 import S3Store

    assert isinstance(store, S3Store)
    store.check_writable()
    return Lease(store, lease_seconds).held()


def is_held(store: Store) -> bool:
    """Whether a live job has the folder. Needs no right to write."""
    if not isinstance(store, DiskStore):
        from .s3 import S3Store

        assert isinstance(store, S3Store)
        return _read_lease(store)[1] > 0
    try:
        with (store.root / LOCK).open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except (BlockingIOError, FileNotFoundError) as error:
        return isinstance(error, BlockingIOError)
    return False


def remove(store: Store) -> None:
    """Delete the lock of a folder that is being removed. On a disk ours is empty, and a user's may not be."""
    if not isinstance(store, DiskStore) or store.read(LOCK) == b"":
        store.claim(LOCK)
        store.delete(LOCK)


def _read_lease(store: "S3Store") -> tuple[str | None, float]:
    """The lease's version, and its length if it is still running, or else 0."""
    answer = store.get(LOCK)
    if answer is None:
        return None, 0
    # Both times are the server's, so this machine's clock does not matter.
    now = parsedate_to_datetime(answer["ResponseMetadata"]["HTTPHeaders"]["date"])
    seconds = decode(answer["Body"], store.locate(LOCK), LEASE_FORMAT)["seconds"]
    return answer["ETag"], seconds if (now - answer["LastModified"]).total_seconds() <= seconds else 0


def _busy(store: Store) -> BusyError:
    return BusyError(f"Another job is working in {store.uri}. Wait for it to end, or use another folder.")


@contextmanager
def _disk_lock(store: DiskStore) -> Iterator[None]:
    store.root.mkdir(parents=True, exist_ok=True)
    with (store.root / LOCK).open("ab") as file:
        # A few tries, since `is_held` takes the lock for an instant.
        for _ in range(5):
            with suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            time.sleep(0.05)
        else:
            raise _busy(store)
        yield


class Lease:
    def __init__(self, store: "S3Store", seconds: float) -> None:
        self.store, self.seconds = store, seconds
        self.holder = uuid.uuid4().hex
        self.etag: str | None = None
        self.renewed = -math.inf
        self.writing = threading.RLock()

    @contextmanager
    def held(self) -> Iterator[None]:
        self._take()
        self.store.fence = self.fence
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

    def fence(self) -> None:
        """Before each write, renew the lease unless it is too young to lapse before the write lands."""
        # The wall clock, which unlike the monotonic one runs on while a machine is suspended.
        if not 0 <= time.time() - self.renewed < self.seconds / 3:
            self.renew()

    def renew(self) -> None:
        """Fails for good once another job has taken over."""
        if not self._write(self.seconds):
            raise BusyError(f"This job's lease on {self.store.uri} lapsed, and another job has taken over.")

    def _take(self) -> None:
        self.etag, seconds = _read_lease(self.store)
        if seconds:
            say(f"{self.store.uri} is leased; waiting up to {seconds:.0f} s to see if its job is alive.")
        while seconds:
            time.sleep(seconds / RENEWALS_PER_LEASE)
            earlier, (self.etag, seconds) = self.etag, _read_lease(self.store)
            if seconds and self.etag != earlier:
                raise _busy(self.store)
        if not self._write(self.seconds):
            raise _busy(self.store)

    def _keep(self, ended: threading.Event) -> None:
        while not ended.wait(self.seconds / RENEWALS_PER_LEASE):
            with suppress(WordbreedError):  # the next commit reports it, if it lasts
                self.renew()

    def _write(self, seconds: float) -> bool:
        data = encode({"version": 1, "holder": self.holder, "seconds": seconds, "nonce": uuid.uuid4().hex})
        with self.writing:
            sent, self.renewed = time.time(), -math.inf
            while (etag := self.store.put_if(LOCK, data, self.etag)) is None:
                # A write of ours may have landed while its answer was lost.
                answer = self.store.get(LOCK)
                if (
                    not answer
                    or answer["ETag"] == self.etag
                    or json.loads(answer["Body"])["holder"] != self.holder
                ):
                    return False
                self.etag = answer["ETag"]
            self.etag, self.renewed = etag, sent
            return True
