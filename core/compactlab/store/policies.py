"""Policies that the user saved under a name."""

from compactlab.engine.policy import Policy
from compactlab.errors import InputError
from compactlab.store.packing import now, pack
from compactlab.store.table import Table


class Policies(Table):
    def names(self) -> list[str]:
        """The one saved last comes first."""
        return self._column("SELECT name FROM policies ORDER BY rowid DESC")

    def get(self, name: str) -> Policy | None:
        settings = self._value("SELECT policy FROM policies WHERE name = ?", pack(name.strip()))
        return None if settings is None else Policy.parse(settings)

    def save(self, name: str, policy: Policy, *, overwrite: bool = False) -> None:
        name = name.strip()
        if not name:
            raise InputError("Give the policy a name.")
        with self._write():
            if not overwrite and name in self.names():
                raise InputError(f"A policy named “{name}” is saved already.")
            self._change("REPLACE INTO policies VALUES (?, ?, ?)", pack(name), pack(policy.model_dump()), now())

    def delete(self, name: str) -> None:
        self._change("DELETE FROM policies WHERE name = ?", pack(name.strip()))
