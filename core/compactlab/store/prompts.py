"""Summary prompts that the user saved under a name. Saving again adds a version, and changes no earlier one."""

from dataclasses import dataclass
from datetime import datetime

from compactlab.errors import InputError
from compactlab.store.packing import now, pack
from compactlab.store.table import Table


@dataclass(frozen=True)
class Prompt:
    name: str
    version: int
    text: str
    created: datetime

    @property
    def label(self) -> str:
        return f"{self.name} v{self.version}"


class Prompts(Table):
    def all(self) -> list[Prompt]:
        """Every version of every prompt. The one saved last comes first."""
        rows = self._rows("SELECT name, version, text, created FROM prompts ORDER BY rowid DESC")
        return [Prompt(name, version, text, datetime.fromisoformat(at)) for name, version, text, at in rows]

    def save(self, name: str, text: str) -> Prompt:
        """Gives the new version, or the latest if that has the same text."""
        name, text = name.strip(), text.strip()
        if not name or not text:
            raise InputError("Write the prompt first." if name else "Give the prompt a name.")
        with self._write():
            latest = next((prompt for prompt in self.all() if prompt.name == name), None)
            if latest and latest.text == text:
                return latest
            version, created = latest.version + 1 if latest else 1, now()
            self._change("INSERT INTO prompts VALUES (?, ?, ?, ?)", pack(name), version, pack(text), created)
        return Prompt(name, version, text, datetime.fromisoformat(created))

    def delete(self, name: str) -> None:
        """With all of its versions."""
        self._change("DELETE FROM prompts WHERE name = ?", pack(name.strip()))
