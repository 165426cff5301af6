import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mien.recognition.models.weights import solve_weights, weigh
from mien.settings import Solver

seeded = settings(derandomize=True, deadline=None, max_examples=40)


@st.composite
def problems(draw, counts=(1, 120), sizes=(1, 40)):
    rng = np.random.default_rng(draw(st.integers(0, 2**31)))
    count, size = draw(st.integers(*counts)), draw(st.integers(*sizes))
    return rng.normal(size=(count, size)).astype("f4"), rng.normal(size=size).astype("f4")


def hat(rows):
    return np.vstack([rows, np.ones(rows.shape[1])])


@seeded
@given(problems(counts=(1, 10), sizes=(20, 40)) | problems(counts=(60, 120)))
def test_one_system_is_the_pseudo_inverse_of_equation_3(problem):
    entries, s = problem
    expected = np.linalg.pinv(hat(entries.T)) @ np.append(s, 1)
    assert solve_weights(entries, s, len(s), biased=False) == pytest.approx(expected, abs=1e-5)


@seeded
@given(problems(counts=(30, 600)), st.integers(1, 8), st.booleans())
def test_parallel_systems_average_the_solutions_of_equation_11(problem, dimensions, biased):
    entries, s = problem
    bias = np.diag(1 / np.linalg.norm(entries - s, axis=1) if biased else np.ones(len(entries)))
    bias = np.minimum(bias, 1000 * bias.diagonal().min())
    parts = [slice(first, first + dimensions) for first in range(0, len(s), dimensions)]
    solutions = [
        bias @ np.linalg.pinv(hat(entries.T[j]) @ bias) @ np.append(s[j], 1) for j in parts
    ]
    weights = solve_weights(entries, s, dimensions, biased)
    assert weights == pytest.approx(np.mean(solutions, axis=0), abs=1e-4)
    assert weights.sum() == pytest.approx(1, abs=1e-4)


@seeded
@given(problems(sizes=(4, 40)))
def test_without_dimensions_the_biased_equations_are_the_nearest_neighbour(problem):
    entries, s = problem
    inverse_squares = np.linalg.norm(entries - s, axis=1) ** -2.0
    weights = solve_weights(entries, s, 0, biased=True)
    assert weights == pytest.approx(inverse_squares / inverse_squares.sum(), rel=1e-4)  # Eq. 12


@seeded
@given(problems(sizes=(30, 40)), st.sampled_from(Solver), st.randoms())
def test_an_entry_weighs_most_for_itself_wherever_it_stands(problem, solver, random):
    entries, _ = problem
    order = random.sample(range(len(entries)), len(entries))
    weights = weigh(entries, entries[0], solver)
    assert weights.argmax() == 0
    assert weigh(entries[order], entries[0], solver) == pytest.approx(weights[order], abs=1e-4)


@pytest.mark.parametrize("solver", Solver)
@pytest.mark.parametrize("value", [0, 1])
def test_identical_entries_share_the_weight(solver, value):
    entries = np.full((4, 6), value, np.float32)
    assert weigh(entries, entries[0], solver) == pytest.approx([0.25] * 4, abs=1e-4)
