"""Rule-based paraphrases of English. A rule that is unsure of a sentence leaves it alone."""
