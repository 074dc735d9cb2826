"""Tasks on the workers of a Dask cluster.

Every part is a future of pickled bytes. Bytes cannot be changed by the task that reads them, so
when a worker dies Dask can safely rerun whichever earlier tasks made the parts that it held.
No task is tied to a worker, since such a task waits for ever once all workers have been replaced.
"""

import importlib.util
import pickle
import platform
import random
import sys
import time
import uuid
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from operator import itemgetter
from typing import Any

import distributed

from minimr.runtime.errors import ClusterError, InputError, MinimrError, brief
from minimr.runtime.shipping import pack
from minimr.runtime.vocabulary import Output, Part

SECONDS_TO_CONNECT = 5
SECONDS_WITHOUT_WORKERS = 120  # how long a run waits for one to come


def connect(address: str) -> distributed.Client:
    """A client of the scheduler at `address`."""
    try:
        return distributed.Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise ClusterError(
            f"No Dask scheduler answers at {address}; "
            "give the address that `dask scheduler` printed, such as tcp://127.0.0.1:8786."
        ) from error


class DaskRunner:
    """A `Runner` whose parts stay on the workers."""

    def __init__(self, client: Any) -> None:
        if not isinstance(client, distributed.Client):
            raise InputError(
                f"cluster must be a distributed.Client, not {brief(client)}. "
                "Make one with Client(cluster) or Client(address)."
            )
        self.client = client
        # Dask expects a task to take as long as those of its name did. Were these named like an
        # earlier run's quick ones, it would queue them all on the worker that has their input.
        self._name = "".join(random.SystemRandom().choices("ghjkmnpqrstvwxyz", k=8))
        with self._watching():
            self._wait_for_a_worker()
            self._require_fit_workers()

    def put(self, pieces: list[Any]) -> list[Part]:
        # As tasks, not by scatter: the scheduler then keeps them, and they outlive a worker.
        with self._watching(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return [self._submit("put", bytes, pack(piece)) for piece in pieces]

    def map(self, task: Callable[..., Output], inputs: dict[int, tuple[Any, ...]]) -> list[Output]:
        work, kind = pack(task, stand_ins=True), getattr(task, "phase", type(task).__name__.lower())
        with self._watching():
            futures = [self._submit(kind, _attempt, work, n, *inputs[n]) for n in inputs]
            try:
                endings = self._gather([self._item(future, -1) for future in futures])
            except BaseException:
                with suppress(Exception):  # the client may be what has failed
                    self.client.cancel(futures)
                raise
            outputs = []
            for future, (count, report) in zip(futures, endings, strict=True):
                kept, *sent = [self._item(future, position) for position in range(count)]
                outputs.append(Output(kept, sent, report))
            return outputs

    def fetch(self, parts: list[Part]) -> list[Any]:
        with self._watching():
            return self._gather(parts)

    def copy(self, parts: list[Part]) -> list[Part]:
        return list(parts)

    def _submit(self, kind: str, *call: Any) -> Part:
        return self.client.submit(*call, key=f"{kind}_{self._name}-{uuid.uuid4().hex}")

    def _item(self, future: Part, position: int) -> Part:
        return self.client.submit(itemgetter(position), future, pure=False)

    def _gather(self, futures: list[Part]) -> list[Any]:
        """The futures' data. The first failure is raised without waiting for the rest."""
        results: dict[Any, Any] = {}
        while waiting := [future for future in futures if future.key not in results]:
            for future in waiting:
                # One that is done has only to be sent, which may take long if it is large.
                seconds = SECONDS_WITHOUT_WORKERS if future.done() else 1 / len(waiting)
                try:
                    results[future.key] = pickle.loads(future.result(seconds))
                except TimeoutError:
                    self._wait_for_a_worker()
                if isinstance(results.get(future.key), MinimrError):
                    raise results[future.key]
        return [results[future.key] for future in futures]

    def _wait_for_a_worker(self) -> None:
        began, said = time.monotonic(), False
        while self.client.status == "running":
            if self.client.nthreads(callback_timeout=SECONDS_WITHOUT_WORKERS):
                return
            waited = time.monotonic() - began
            if waited > SECONDS_WITHOUT_WORKERS:
                raise ClusterError("The cluster has no workers; start one with `dask worker`.")
            if waited > SECONDS_TO_CONNECT and not said:
                print(
                    f"The cluster has no workers. Waiting {SECONDS_WITHOUT_WORKERS} s for one.",
                    file=sys.stderr,
                )
                said = True
            time.sleep(0.1)
        raise ConnectionError

    def _require_fit_workers(self) -> None:
        """A worker that cannot unpickle a task dies without a word, so ask first."""
        found = self.client.run(importlib.util.find_spec, "minimr", on_error="ignore")
        pythons = self.client.run(platform.python_version_tuple, on_error="ignore")
        for worker, version in pythons.items():
            if tuple(version[:2]) != platform.python_version_tuple()[:2]:
                raise ClusterError(
                    f"The worker {worker} runs Python {'.'.join(version)}, which cannot run "
                    f"functions from your Python {platform.python_version()}."
                )
        if lacking := [worker for worker, spec in found.items() if spec is None]:
            raise ClusterError(f"minimr is not installed on the worker {lacking[0]}.")

    @contextmanager
    def _watching(self) -> Iterator[None]:
        try:
            if self.client.status != "running":
                raise ConnectionError
            yield
        except distributed.KilledWorker as error:
            raise ClusterError(
                "A task killed every worker that tried it, so the job was stopped. It may use "
                "too much memory or end its process; try the same job without cluster=."
            ) from error
        except (OSError, CancelledError, distributed.client.ClosedClientError) as error:
            raise ClusterError(
                "The Dask scheduler is gone or the client was closed, and the run's data with it. "
                "Read a run's results while its client is open."
            ) from error


def _attempt(work: bytes, number: int, *arguments: Any) -> list[bytes]:
    """On a worker: the task's parts, then how many they are with its report. Or only its error."""
    try:
        output = pickle.loads(work)(number, *map(_unpacked, arguments))
        parts = [output.kept, *output.sent]
        return [*map(pack, parts), pack((len(parts), output.report))]
    except (ImportError, MinimrError) as error:
        missing = error.__cause__ or error
        if isinstance(missing, ImportError):
            error = ClusterError(
                f"Your function needs the module {missing.name}, which the workers do not have. "
                "Install it on each of them or, if it is your own, import it outside the function."
            )
        return [pickle.dumps(error)]


def _unpacked(argument: bytes | list[bytes]) -> Any:
    return (
        pickle.loads(argument) if isinstance(argument, bytes) else list(map(pickle.loads, argument))
    )
