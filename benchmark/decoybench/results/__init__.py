"""The record of a run: its scores, what is needed to run it again, and its predictions."""

from decoybench.results.result import Result, SubmissionInfo, build_result
from decoybench.results.storage import check_folder, load_predictions, load_result, save_run

__all__ = [
    "Result",
    "SubmissionInfo",
    "build_result",
    "check_folder",
    "load_predictions",
    "load_result",
    "save_run",
]
