"""Laws for property tests, often in the awkward corners."""

from hypothesis import strategies as st

from quantbandit.stable import Stable

alphas = st.floats(0.5, 2) | st.sampled_from([0.5, 1 - 1e-9, 1.0, 1 + 1e-6, 2 - 1e-7, 2.0])
betas = st.floats(-1, 1) | st.sampled_from([-1.0, 0.0, 1 - 1e-9, 1.0])
standard_laws = st.builds(Stable, alphas, betas)
laws = st.builds(Stable, alphas, betas, st.floats(1e-3, 1e3), st.floats(-1, 1))
seeds = st.integers(0, 2**32)
