"""Studies: grids of runs, each of which leaves one record. `docs/studies.md` is the manual."""

from ccl_lib.studies.records import (
    best_on_dev,
    load_records,
    map_of,
    predictions_of,
    results_table,
    scores_of,
)

__all__ = ["best_on_dev", "load_records", "map_of", "predictions_of", "results_table", "scores_of"]
