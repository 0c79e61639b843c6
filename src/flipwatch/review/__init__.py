"""People check the judge: a blind queue, their labels, and rates corrected by them."""

from flipwatch.review.opinions import reviewed_meanings
from flipwatch.review.summary import CorrectedRate, ReviewAgreement, ReviewSummary, review_summary

__all__ = [
    "CorrectedRate",
    "ReviewAgreement",
    "ReviewSummary",
    "review_summary",
    "reviewed_meanings",
]
