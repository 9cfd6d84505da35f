"""Ising lattices: spin updates per second, and energies against the exact ones."""

from collections.abc import Iterator

import numpy as np
from ceilings import Work, share
from harness import Bench, BenchError, Run
from scipy.special import ellipk
from table import Figure, Row

UPDATE = Work(operations=8, random_words=1)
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


def check_energy(run: Run, exact: float) -> float:
    """Return how many standard errors the estimate is off."""
    means = run.draws["energy"].astype(float).mean(axis=1)
    error = means.std(ddof=1) / np.sqrt(len(means))
    if not abs(means.mean() - exact) <= STANDARD_ERRORS * error:
        raise BenchError(f"wrong energy: {means.mean():.6f} +- {error:.6f}, not {exact:.6f}")
    return float(abs(means.mean() - exact) / error)


def ising_energies(bench: Bench) -> Iterator[Row]:
    chains, errors = 16 if bench.cpu else 2048, []
    for (length, temperature), exact in ENERGIES.items():
        settings = [f"sizes.L={length}", f"data.temperature={temperature}", f"mcmc.chains={chains}"]
        run = bench.simrun("ising.ini", [*settings, "mcmc.warmup=20000", "mcmc.thin=20"])
        errors.append(check_energy(run, exact))
    measure = "Nine exact Ising energies, up to 64 × 64 at the critical temperature"
    yield Row(measure, run.short_device, f"All within {max(errors):.1f} standard errors")


def ising(bench: Bench) -> Iterator[Row]:
    chains, draws = (16, 10) if bench.cpu else (4096, 100)
    settings = [f"sizes.L={LENGTH}", f"data.temperature={TEMPERATURE}", f"mcmc.thin={THIN}"]
    settings += [f"mcmc.chains={chains}", f"mcmc.draws={draws}"]

    def run_once(seed: int) -> Run:
        run = bench.simrun("ising.ini", [*settings, f"run.seed={seed}"])
        check_energy(run, onsager_energy(TEMPERATURE))
        return run

    runs = bench.repeat(run_once)
    updates = chains * draws * THIN * LENGTH**2
    rate = Figure([updates / run.attributes["seconds_sampling"] for run in runs])
    yield Row(
        f"Ising, {chains:,} lattices of {LENGTH} × {LENGTH}, measured every {THIN} sweeps: "
        "spin updates per second",
        runs[0].short_device,
        rate,
        target=bench.gpu_target(2e11),
        ceiling_share=share(bench, UPDATE, rate.median),
    )


BENCHMARKS = {"ising": ising, "ising_energies": ising_energies}
