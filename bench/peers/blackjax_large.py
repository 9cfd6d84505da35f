"""A large posterior by BlackJAX's ChEES-HMC. `large_run.run` gives the command line."""

from peers.blackjax_chees import Chees
from peers.large_run import run

if __name__ == "__main__":
    run(Chees)
