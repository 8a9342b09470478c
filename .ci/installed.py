"""Run by a clean environment's Python: the package adds one folder, and its command compacts a bundled sample."""

import json
import subprocess
import sys
from importlib.metadata import files
from pathlib import Path

import compactlab

added = {file.parts[0] for file in files("compactlab")} - {".."}
assert {name for name in added if not name.endswith(".dist-info")} == {"compactlab"}, added

package = Path(compactlab.__file__).parent
assert package.is_relative_to(sys.prefix) and (package / "py.typed").exists()
command = [Path(sys.executable).with_name("compactlab"), "compact", package / "_app/sample_sessions/support_zh.json"]
assert json.loads(subprocess.check_output(command))["outcome"]["status"] == "compacted"
