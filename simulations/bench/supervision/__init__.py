"""A learner that rarely asks, against XCSF that always does."""
