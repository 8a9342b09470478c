"""Evidence about policies: probes, comparisons, summaries, replay and search."""

from compactlab.lab.arms.vendors import VendorCompaction
from compactlab.lab.grid.result import GridResult
from compactlab.lab.grid.run import estimate_grid, run_grid
from compactlab.lab.grid.spec import Grid
from compactlab.lab.improving.result import ImprovementResult
from compactlab.lab.improving.run import improve_prompt
from compactlab.lab.paid.caller import Caller
from compactlab.lab.paid.estimate import Rehearsal
from compactlab.lab.paid.model import Model
from compactlab.lab.probes import collect
from compactlab.lab.replaying.result import ReplayResult
from compactlab.lab.replaying.run import replay
from compactlab.lab.results import Result
from compactlab.lab.search.result import SearchResult
from compactlab.lab.search.run import optimize
from compactlab.lab.summaries.result import SummariesResult
from compactlab.lab.summaries.run import compare_summaries
from compactlab.lab.views import figures, report

Result.view = report

__all__ = [
    "Caller",
    "Grid",
    "GridResult",
    "ImprovementResult",
    "Model",
    "Rehearsal",
    "ReplayResult",
    "SearchResult",
    "SummariesResult",
    "VendorCompaction",
    "collect",
    "compare_summaries",
    "estimate_grid",
    "figures",
    "improve_prompt",
    "optimize",
    "replay",
    "run_grid",
]
