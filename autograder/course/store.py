"""The facts that nbgrader has no place for, kept in one more table of its gradebook.

They are saved by the same commit as the marks, and backed up with them.
"""

import json
from typing import Any

from sqlalchemy import Column, MetaData, String, Table, Text, inspect, select

_TABLE = Table(
    "minimr",
    MetaData(),
    Column("key", String(700), primary_key=True),
    Column("value", Text, nullable=False),
)


class Store:
    """JSON values under keys such as `("extension", assignment, student)`."""

    def __init__(self, gradebook: Any) -> None:
        self._db = gradebook.db
        self._exists = inspect(self._db.connection()).has_table(_TABLE.name)
        rows = self._db.execute(select(_TABLE)) if self._exists else []
        self._values = {tuple(json.loads(key)): json.loads(value) for key, value in rows}

    def get(self, *key: str) -> Any:
        return self._values.get(key)

    def under(self, *start: str) -> dict[str, Any]:
        """The values whose keys have one more part than `start`, by that part."""
        return {key[-1]: value for key, value in self._values.items() if key[:-1] == start}

    def put(self, *key: str, value: Any) -> None:
        """Set the value, or with None remove it. The gradebook's next commit saves it."""
        if value == self.get(*key):
            return
        if not self._exists:
            _TABLE.create(self._db.connection(), checkfirst=True)
            self._exists = True
        self._db.execute(_TABLE.delete().where(_TABLE.c.key == json.dumps(key)))
        self._values.pop(key, None)
        if value is not None:
            self._db.execute(_TABLE.insert().values(key=json.dumps(key), value=json.dumps(value)))
            self._values[key] = json.loads(json.dumps(value))
