"""Writes the table in policy.md, and policy.schema.json, from the Policy model. Run it after changing a key."""

import json
import re
from pathlib import Path

from compactlab import Policy
from compactlab.engine.policy import MODES

DOCS = Path(__file__).parent
_TABLE = re.compile(r"(?m)^\| Key \| Default .*\n(?:\|.*\n)+")


def schema():
    return json.dumps(Policy.model_json_schema(), indent=2, ensure_ascii=False) + "\n"


def page():
    rows = ["| Key | Default | Modes | Meaning |", "|---|---|---|---|"]
    for key, default in Policy().model_dump(mode="json").items():
        modes = [mode for mode in MODES if Policy.applies(key, mode)]
        where = {len(MODES): "all", len(MODES) - 1: "all but full"}.get(len(modes), ", ".join(modes))
        rows.append(f"| `{key}` | `{json.dumps(default)}` | {where} | {Policy.model_fields[key].description} |")
    return _TABLE.sub(lambda _: "\n".join(rows) + "\n", (DOCS / "policy.md").read_text(encoding="utf-8"))


if __name__ == "__main__":
    (DOCS / "policy.md").write_text(page(), encoding="utf-8")
    (DOCS / "policy.schema.json").write_text(schema(), encoding="utf-8")
