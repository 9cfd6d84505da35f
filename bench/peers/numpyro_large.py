"""A large posterior by NumPyro's vectorised NUTS. `large_run.run` gives the command line."""

from answers import Array

from peers.large_run import run
from peers.numpyro_whitened import Nuts
from peers.reference_models import Model
from peers.whitening import AnyFrame


def nuts(model: Model, positions: Array, frame: AnyFrame, key: Array, most_steps: int) -> Nuts:
    depth = most_steps.bit_length() - 1
    return Nuts(model, positions, frame, key, (depth, depth))


if __name__ == "__main__":
    run(nuts)
