"""The experiments and formulas of Shi, Kuruoglu and Wei (2023), each beside what we measure."""

from quantbandit.experiments.paper.movielens import reproduce_movielens
from quantbandit.experiments.paper.ratings import load_ratings
from quantbandit.experiments.paper.reproduction import Claim, Reproduction
from quantbandit.experiments.paper.stocks import TABLE_1, reproduce_stocks
from quantbandit.experiments.paper.synthetic import reproduce_synthetic
from quantbandit.experiments.paper.theory import absolute_moment, regret_bound

__all__ = [
    "TABLE_1",
    "Claim",
    "Reproduction",
    "absolute_moment",
    "load_ratings",
    "regret_bound",
    "reproduce_movielens",
    "reproduce_stocks",
    "reproduce_synthetic",
]
