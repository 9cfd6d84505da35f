"""World models as text, and their random streams as the manual describes them."""

import numpy as np

INPUTS = "shared const Genome *g, global const Data *d, Context *c"
SIGNATURES = {
    "reset": f"void reset(shared World *w, {INPUTS})",
    "act": f"void act(Agent *me, shared const World *w, {INPUTS})",
    "interact": f"void interact(Agent *me, shared const World *w, {INPUTS})",
    "advance": f"void advance(shared World *w, {INPUTS})",
    "done": f"bool done(shared const World *w, {INPUTS})",
    "fitness": f"real fitness(shared const World *w, {INPUTS})",
    "measure": f"void measure(Metrics *out, shared const World *w, {INPUTS})",
}


def world_model(agent="int unused;", world="", genome="", head="", **hooks):
    """Each keyword after `head` gives a hook's body."""
    lines = [
        "#include <simrun/world.h>",
        head,
        f"typedef struct {{ {agent} }} Agent;",
        f"typedef struct {{ Agent agents[AGENTS]; {world} }} World;",
        f"typedef struct {{ {genome} }} Genome;" if genome else "",
    ]
    hooks = {"reset": "", "act": ""} | hooks
    return "\n".join(lines + [f"{SIGNATURES[name]} {{ {body} }}" for name, body in hooks.items()])


def first_bits(seed, hook, trial, step=0, agent=0, trial_set=0):
    """A hook's first rng_bits, by Philox4x32-10. The last four arguments broadcast."""
    purpose = 128 + list(SIGNATURES).index(hook)
    world = np.asarray(trial, np.uint64) | np.uint64(trial_set << 24)
    high = world >> np.uint64(32) | np.asarray(agent, np.uint64) << np.uint64(12)
    low, half = np.uint64(2**32 - 1), np.uint64(32)
    a, b, c, d = np.broadcast_arrays(
        np.uint64(0), np.asarray(step, np.uint64), world & low, high | np.uint64(purpose << 24)
    )
    for turn in range(10):
        key = np.uint64((seed + turn * 0x9E3779B9) % 2**32), np.uint64(turn * 0xBB67AE85 % 2**32)
        first, second = np.uint64(0xD2511F53) * a, np.uint64(0xCD9E8D57) * c
        a, b, c, d = (
            second >> half ^ b ^ key[0],
            second & low,
            first >> half ^ d ^ key[1],
            first & low,
        )
    return a.astype(np.int64)
