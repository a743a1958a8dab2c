"""Outputs of local models, kept so that none is computed twice. The file is safe to delete."""

import sqlite3
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from wardround.core.digests import digest
from wardround.core.errors import WardroundError
from wardround.core.progress import notice, track

Vectors = NDArray[np.float32]
Input = TypeVar("Input", str, tuple[str, str])
SAVE_EVERY = 256


class InferenceCache:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.computed = 0
        self._path = folder / "inferences.sqlite"
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None

    def outputs(self, model: object, inputs: Sequence[Input], compute: Callable[[list[Input]], Vectors]) -> Vectors:
        """One row per input."""
        if not inputs:
            return np.zeros((0, 0), np.float32)
        with self._lock:
            try:
                return self._outputs(model, inputs, compute)
            except sqlite3.OperationalError as error:
                raise WardroundError(f"The cache {self._path} cannot be used: {error}. It is safe to delete.") from None
            except sqlite3.DatabaseError:
                notice(f"The cache {self._path} is damaged, and is started anew.")
                self._connection = None
                for file in self._path.parent.glob(f"{self._path.name}*"):
                    file.unlink(missing_ok=True)
                return self._outputs(model, inputs, compute)

    def _outputs(self, model: object, inputs: Sequence[Input], compute: Callable[[list[Input]], Vectors]) -> Vectors:
        database = self._open()
        keys = {item: digest(model, item, length=32) for item in inputs}
        found: dict[Input, bytes] = {}
        for item, key in keys.items():
            if row := database.execute("SELECT output FROM outputs WHERE key = ?", (key,)).fetchone():
                found[item] = row[0]
        # Longest first, so that the cores end together.
        missing = sorted(keys.keys() - found.keys(), key=lambda item: (-len("".join(item)), item))
        batches = [missing[start : start + SAVE_EVERY] for start in range(0, len(missing), SAVE_EVERY)]
        for batch in track(batches, "Running a local model", len(batches)) if len(batches) > 2 else batches:
            found.update(zip(batch, (row.astype(np.float32).tobytes() for row in compute(batch)), strict=True))
            with database:
                database.executemany("REPLACE INTO outputs VALUES (?, ?)", [(keys[i], found[i]) for i in batch])
            self.computed += len(batch)
        return np.stack([np.frombuffer(found[item], np.float32) for item in inputs])

    def _open(self) -> sqlite3.Connection:
        if self._connection is None:
            connection = sqlite3.connect(self._path, timeout=120, check_same_thread=False)
            connection.executescript("""
                PRAGMA journal_mode = WAL;
                PRAGMA synchronous = NORMAL;
                CREATE TABLE IF NOT EXISTS outputs (key TEXT PRIMARY KEY, output BLOB NOT NULL);
            """)
            self._connection = connection
        return self._connection
