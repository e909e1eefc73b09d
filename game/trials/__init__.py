"""Trials with participants: a protocol, its counterbalanced order, a questionnaire, and the data."""
