"""What drives a robot in MuJoCo or MJX: random controls, or a policy that simrun has learnt."""

import argparse
from typing import Any

import h5py

START_NOISE = 0.005  # parts the worlds of a policy


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    parser.add_argument("folder")
    parser.add_argument("robot")
    parser.add_argument("most_ctrl", type=float)
    parser.add_argument("reported", type=int, help="the place in qpos whose end is saved")
    parser.add_argument("hold", type=int, help="steps under one control")
    parser.add_argument("holds", type=int, help="controls in a trial")
    parser.add_argument("repeats", type=int)
    parser.add_argument("--worlds", type=int, help="for MJX")
    parser.add_argument("--policy", type=Policy, help="an HDF5 file")
    return parser.parse_args()


class Policy:
    """Linear in the joints' positions from number `first` on, and their velocities."""

    def __init__(self, path: str) -> None:
        with h5py.File(path) as file:
            self.weights = file["weights"][...]
            inputs = self.weights.shape[1]
            self.mean, self.scale = file["mean"][:inputs], file["scale"][:inputs]
            self.first, self.top_speed = int(file.attrs["first"]), file.attrs["top_speed"]

    def __call__(self, numpy: Any, data: Any, most_ctrl: float) -> Any:
        speeds = data.qvel.clip(-self.top_speed, self.top_speed)
        seen = numpy.concatenate([data.qpos[self.first :], speeds])
        return (self.weights @ ((seen - self.mean) * self.scale)).clip(-most_ctrl, most_ctrl)
