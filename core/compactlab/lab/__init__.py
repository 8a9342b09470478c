"""Evidence about policies: probes, comparisons, replay and search."""

from compactlab.lab.grid.result import GridResult
from compactlab.lab.grid.run import estimate_grid, run_grid
from compactlab.lab.grid.spec import Grid
from compactlab.lab.paid.caller import Caller
from compactlab.lab.paid.model import Model
from compactlab.lab.probes import collect
from compactlab.lab.replaying.result import ReplayResult
from compactlab.lab.replaying.run import replay
from compactlab.lab.results import Result
from compactlab.lab.search.result import SearchResult
from compactlab.lab.search.run import optimize
from compactlab.lab.views import figures, report

Result.view = report

__all__ = [
    "Caller",
    "Grid",
    "GridResult",
    "Model",
    "ReplayResult",
    "SearchResult",
    "collect",
    "estimate_grid",
    "figures",
    "optimize",
    "replay",
    "run_grid",
]
