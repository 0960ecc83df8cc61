"""The paper's experiments, sweeps and the next pick."""
