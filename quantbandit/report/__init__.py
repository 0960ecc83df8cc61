"""Figures and pages: functions of a run."""
