"""Ising lattices: spin updates per nanosecond, and energies against the exact ones."""

from collections.abc import Callable

import numpy as np
from harness import Bench, BenchError, Run, outcome, show
from scipy.special import ellipk

TARGET = 200  # spin updates per nanosecond
LENGTH, TEMPERATURE, THIN = 128, 2.0, 100
STANDARD_ERRORS = 5
CRITICAL = 2.2691853

# Per spin, by length and temperature, from Kaufman's formula for the finite torus.
ENERGIES = {
    (4, 2.0): -1.7553803,
    (4, CRITICAL): -1.5656238,
    (4, 3.0): -1.0170696,
    (16, 2.0): -1.7455307,
    (16, CRITICAL): -1.4530649,
    (16, 3.0): -0.8176894,
    (64, 2.0): -1.7455646,
    (64, CRITICAL): -1.4239384,
    (64, 3.0): -0.8173096,
}


def onsager_energy(temperature: float) -> float:
    """Per spin of the infinite lattice. At T = 2, one of 64 x 64 already agrees to 7 digits."""
    k = 2 / temperature
    modulus = 2 * np.sinh(k) / np.cosh(k) ** 2
    return float(-(1 + 2 / np.pi * (2 * np.tanh(k) ** 2 - 1) * ellipk(modulus**2)) / np.tanh(k))


def check_energy(run: Run, exact: float) -> str:
    means = run.draws["energy"].astype(float).mean(axis=1)
    error = means.std(ddof=1) / np.sqrt(len(means))
    finding = f"energy {means.mean():.6f} +- {error:.6f}, exactly {exact:.6f}"
    if not abs(means.mean() - exact) <= STANDARD_ERRORS * error:
        raise BenchError(f"wrong answer: {finding}")
    return finding


def ising_energies(bench: Bench) -> None:
    chains = 16 if bench.cpu else 2048
    for (length, temperature), exact in ENERGIES.items():
        settings = [f"sizes.L={length}", f"data.temperature={temperature}", f"mcmc.chains={chains}"]
        run = bench.simrun("ising.ini", [*settings, "mcmc.warmup=20000", "mcmc.thin=20"])
        print(f"  L = {length:<3} T = {temperature:<10} {check_energy(run, exact)}")


def ising(bench: Bench) -> None:
    chains, draws = (16, 10) if bench.cpu else (4096, 100)
    print(f"Ising, {chains} lattices of {LENGTH} x {LENGTH}, measured every {THIN} sweeps")
    settings = [f"sizes.L={LENGTH}", f"data.temperature={TEMPERATURE}", f"mcmc.thin={THIN}"]
    settings += [f"mcmc.chains={chains}", f"mcmc.draws={draws}"]

    def run_once(seed: int) -> Run:
        run = bench.simrun("ising.ini", [*settings, f"run.seed={seed}"])
        check_energy(run, onsager_energy(TEMPERATURE))
        return run

    runs = bench.repeat(run_once)
    print(f"simrun on {runs[0].device}")
    updates = chains * draws * THIN * LENGTH**2
    rates = [updates / (1e9 * run.attributes["seconds_sampling"]) for run in runs]
    rate = show("heat bath, with measuring and output", rates, "updates/ns")
    if not bench.cpu:
        print(f"  target {TARGET}: {outcome(rate >= TARGET)}")


BENCHMARKS: dict[str, Callable[[Bench], None]] = {"ising": ising, "ising_energies": ising_energies}
