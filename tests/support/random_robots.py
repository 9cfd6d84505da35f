"""Seeded random trees in MJCF, which between them use everything that simrun simulates."""

import numpy as np

# Boxes may touch only the plane. These are bits of contype and conaffinity.
PLANE, ROUNDED = 1, 2


def words(numbers):
    return " ".join(f"{number:.4f}" for number in np.atleast_1d(numbers))


class Maker:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.joints, self.bodies, self.rounded = [], [], []

    def chance(self, share):
        return self.rng.random() < share

    def maybe(self, share, name, value):
        return f' {name}="{value if isinstance(value, str) else words(value)}"' * self.chance(share)

    def within(self, low, high, count=None):
        return self.rng.uniform(low, high, count)

    def direction(self, length=3):
        """Often along an axis, since the code for those is different."""
        if self.chance(0.4):
            return np.eye(length)[self.rng.integers(length)]
        return self.rng.normal(size=length)

    def softness(self, ending=""):
        direct = [-self.within(500, 3000), -self.within(30, 100)]
        standard = [self.within(0.002, 0.04), self.within(0.7, 1.3)]
        curve = [*self.within(0.3, 0.97, 2), self.within(0.001, 0.05), self.within(0.2, 0.8)]
        return (
            self.maybe(0.4, f"solref{ending}", direct if self.chance(0.3) else standard)
            + self.maybe(0.4, f"solimp{ending}", [*curve, self.rng.choice([1, 2, 3.5])])
            + self.maybe(0.3, "margin", self.within(0, 0.02))
        )

    def surface(self):
        return (
            self.softness()
            + self.maybe(0.4, "condim", "1")
            + self.maybe(0.6, "friction", self.within(0.3, 1.5))
            + self.maybe(0.15, "priority", "1")
            + self.maybe(0.15, "gap", 0.005)
        )

    def geom(self, kind=None, position=None):
        kind = kind or self.rng.choice(["sphere", "capsule", "capsule", "box"])
        size = {"sphere": 1, "capsule": 2, "box": 3}[kind]
        position = self.within(-0.08, 0.08, 3) if position is None else position
        place = f'pos="{words(position)}" quat="{words(self.direction(4))}"'
        if kind == "capsule" and self.chance(0.5):
            place = f'fromto="{words(position)} {words(position + self.within(-0.25, 0.25, 3))}"'
        name, touches = "", 0
        if kind != "box":
            name, touches = f'name="g{len(self.rounded)}"', ROUNDED
            self.rounded.append(f"g{len(self.rounded)}")
        return (
            f'<geom {name} type="{kind}" size="{words(self.within(0.04, 0.12, size))}" {place} '
            f'contype="{PLANE | touches}" conaffinity="{touches}"{self.surface()}/>'
        )

    def joint(self, kind):
        name = f"j{len(self.joints)}"
        self.joints.append((name, kind))
        text = f'<joint name="{name}" type="{kind}"'
        text += self.maybe(0.6, "damping", self.within(0, 0.5))
        text += self.maybe(0.3, "stiffness", self.within(0, 3 if kind == "free" else 20))
        if kind == "free":
            return text + "/>"
        text += f' armature="{words(self.within(0.005, 0.05))}"'
        text += self.maybe(0.5, "pos", self.within(-0.1, 0.1, 3))
        reach = 0.1 if kind == "slide" else 0.8
        if kind != "ball":
            text += f' axis="{words(self.direction())}"'
            text += self.maybe(0.3, "ref", self.within(-0.2, 0.2) * reach)
            text += self.maybe(0.3, "springref", self.within(-1, 1) * reach)
        if kind == "slide" or self.chance(0.7):
            low = 0 if kind == "ball" else -reach * self.within(0.3, 1)
            text += f' range="{words([low, reach * self.within(0.3, 1)])}"{self.softness("limit")}'
        return text + "/>"

    def joint_kinds(self, is_root):
        if is_root and self.chance(0.6):
            return ["free"]
        choices = [["hinge"]] * 4 + [["slide"], ["ball"], [], ["hinge", "hinge"]]
        choices += [["slide", "ball"], ["hinge", "slide"]]
        return choices[self.rng.integers(len(choices))] or ["hinge"] * is_root

    def body(self, size, position, is_root=False):
        """A tree of `size` bodies."""
        name = f"b{len(self.bodies)}"
        self.bodies.append(name)
        parts = [self.joint(kind) for kind in self.joint_kinds(is_root)]
        parts += [self.geom() for _ in range(1 + self.chance(0.3))]
        if self.chance(0.2):
            parts.append(
                f'<inertial pos="{words(self.within(-0.05, 0.05, 3))}" '
                f'quat="{words(self.direction(4))}" mass="{words(self.within(1, 4))}" '
                f'diaginertia="{words(self.within(0.02, 0.039, 3))}"/>'
            )
        left = size - 1
        while left:
            share = self.rng.integers(1, left + 1)
            offset = self.rng.normal(size=3)
            parts.append(self.body(share, 0.27 * offset / np.linalg.norm(offset)))
            left -= share
        turn = self.maybe(0.5, "quat", self.direction(4))
        inside = "\n".join(parts)
        return f'<body name="{name}" pos="{words(position)}"{turn}>\n{inside}\n</body>'

    def actuator(self, joint, kind):
        gear = self.within(-3, 3, {"free": 6, "ball": 3}.get(kind, 1))
        gains = {
            "motor": "",
            "position": f'kp="{words(self.within(0.5, 3))}"',
            "velocity": f'kv="{words(self.within(0.02, 0.2))}"',
            "general": 'gaintype="affine" gainprm="1 0.2 -0.02" '
            'biastype="affine" biasprm="0.3 -1 -0.05"',
        }
        element = self.rng.choice(list(gains))
        limits = self.maybe(0.6, "ctrlrange", [-0.7, 1]) + self.maybe(0.3, "forcerange", [-1, 0.6])
        return f'<{element} joint="{joint}" gear="{words(gear)}" {gains[element]}{limits}/>'

    def contacts(self):
        text = ""
        if self.chance(0.4):
            first, second = self.rng.choice(self.bodies, 2, replace=False)
            text += f'<exclude body1="{first}" body2="{second}"/>'
        if self.chance(0.4):
            text += (
                f'<pair geom1="floor" geom2="{self.rounded[-1]}" '
                f'friction="{words(self.within(0.3, 1.2, 2))} 0.005 0.0001 0.0001"'
                f"{self.softness()}/>"
            )
        return text

    def options(self):
        text = f'integrator="{self.rng.choice(["Euler", "RK4"])}"'
        text += f' timestep="{self.rng.choice([0.002, 0.004])}"'
        text += self.maybe(0.3, "gravity", [1, -0.5, -8]) + self.maybe(0.3, "impratio", 3)
        if self.chance(0.3):
            text += f' density="100" viscosity="0.3"{self.maybe(0.5, "wind", [1, 0.5, 0])}'
        return text


def random_robot(seed):
    make = Maker(seed)
    slope = make.maybe(0.5, "euler", make.within(-0.15, 0.15, 3))
    parts = [
        f'<geom name="floor" type="plane" size="9 9 1" contype="0" conaffinity="{PLANE}"'
        f"{slope}{make.surface()}/>",
        make.geom(make.rng.choice(["sphere", "capsule"]), np.array([0.2, 0.1, 0.05])),
        make.body(make.rng.integers(3, 7), [0, 0, 0.45], is_root=True),
    ]
    if make.chance(0.4):
        parts.append(make.body(make.rng.integers(1, 3), [0.1, 0.1, 0.95], is_root=True))
    actuators = [make.actuator(*joint) for joint in make.joints * 2 if make.chance(0.35)]
    world, drives = "\n".join(parts), "\n".join(actuators)
    return (
        f'<mujoco>\n<compiler angle="radian"/>\n<option {make.options()}/>\n'
        f"<worldbody>\n{world}\n</worldbody>\n<contact>{make.contacts()}</contact>\n"
        f"<actuator>\n{drives}\n</actuator>\n</mujoco>\n"
    )
