"""Saved runs: a folder of Parquet tables, a JSON description and their checksums."""

from quantbandit.saved.folder import check_target
from quantbandit.saved.tables import load, save

__all__ = ["check_target", "load", "save"]
