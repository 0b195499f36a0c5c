"""Run folders: predictions, stored models, SavedModel export and the report."""

from tfgrl.runs.classification import StoredRun, load_run, write_run
from tfgrl.runs.folder import check_destination, whole_file, whole_folder
from tfgrl.runs.predictions import write_predictions
from tfgrl.runs.results import Result
from tfgrl.runs.serving import export_classifier

__all__ = [
    "Result",
    "StoredRun",
    "check_destination",
    "export_classifier",
    "load_run",
    "whole_file",
    "whole_folder",
    "write_predictions",
    "write_run",
]
