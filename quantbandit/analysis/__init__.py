"""Metrics, regret and luck tests: functions of a run."""
