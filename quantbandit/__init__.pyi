from .api import backtest as backtest
from .api import replay as replay
from .api import simulate as simulate
from .data import Market as Market
from .data import load as load
from .data import read_prices as read_prices
from .engine import Rules as Rules
from .errors import QuantbanditError as QuantbanditError
from .result import Result as Result
from .result import Simulation as Simulation
from .returns import fit_returns as fit_returns
from .stable import Stable as Stable
from .stable import StableFit as StableFit
from .stable import fit_stable as fit_stable
from .strategies import Strategy as Strategy
from .strategies.epsilon_greedy import EpsilonGreedy as EpsilonGreedy
from .strategies.random import Random as Random

__version__: str
from .experiments.next_pick import Pick as Pick
from .experiments.next_pick import pick as pick
from .experiments.sweeps import Sweep as Sweep
from .experiments.sweeps import sweep as sweep
