"""What only the chapters use: checks of claims, quizzes, recorded runs and published figures."""

from ccl_lib.course.claims import check
from ccl_lib.course.published import published_ablation, published_scores
from ccl_lib.course.published_catch import published_grid, published_zero_shot
from ccl_lib.course.quizzes import quiz
from ccl_lib.course.results import classifier_of, compare_with_record, note_stale, recorded

__all__ = [
    "check",
    "classifier_of",
    "compare_with_record",
    "note_stale",
    "published_ablation",
    "published_grid",
    "published_scores",
    "published_zero_shot",
    "quiz",
    "recorded",
]
