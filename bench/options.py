"""Options whose prices are published, as settings of configs/heston.ini."""

from dataclasses import dataclass

PARAMETERS = ("kappa", "theta", "sigma", "rate", "v0", "rho", "option_maturity")
SETS = {
    "I": (2.75, 0.035, 0.425, 0, 0.0384, -0.4644, 1),
    "II": (2, 0.09, 1, 0.05, 0.09, -0.3, 5),
    "III": (0.5, 0.04, 1, 0, 0.04, 0, 1),
    "IV": (1, 0.09, 1, 0, 0.09, -0.3, 5),
    "V": (0.5, 0.04, 1, 0.08, 0.04, -0.9, 10),
    "VI": (2.75, 0.35, 0.425, 0, 0.384, -0.4644, 1),
    "Baldeaux": (6.21, 0.019, 0.61, 0.0319, 0.010201, -0.7, 1),
}


@dataclass
class Case:
    parameters: str
    strike: float
    barriers: tuple[float, float]
    price: float
    precision: float  # the publishers' own standard error
    flag: str = ""

    def data(self) -> dict[str, float]:
        lower, upper = self.barriers
        data = dict(zip(PARAMETERS, SETS[self.parameters], strict=True))
        data |= {"spot": 100, "option_strike": self.strike}
        data |= {"option_lower": lower, "option_upper": upper}
        return data | ({f"option_{self.flag}": 1} if self.flag else {})

    def settings(self, steps: int) -> list[str]:
        return [f"data.{name}={value}" for name, value in (self.data() | {"steps": steps}).items()]


NONE = float("inf")

# The Kaiserslautern benchmark of de Schryver and others (2011), by case number.
KAISERSLAUTERN = {
    1: Case("II", 100, (0, NONE), 34.9998, 0),
    2: Case("II", 100, (0, 120), 0.10280, 0.0001),
    3: Case("IV", 100, (0, 120), 0.31606, 0.0003),
    4: Case("III", 100, (90, 110), 0.74870, 0),
    5: Case("I", 90, (80, 120), 5.7531, 0.001),
    6: Case("IV", 100, (66, 150), 3.0421, 0.005),
    7: Case("V", 90, (66, 150), 0.017117, 0.0002),
    8: Case("VI", 100, (66, 150), 0.82226, 0.0005),
    9: Case("I", 100, (80, 120), 1.5294, 0.0005, "put"),
    10: Case("VI", 120, (66, 150), 0.17167, 0.0005),
    11: Case("I", 100, (0, 120), 4.9783, 0.0005, "knock_in"),
    12: Case("IV", 100, (66, 150), 0.16805, 0.0001, "digital"),
}

# Priced by Fourier inversion.
EUROPEAN_CALL = Case("Baldeaux", 100, (0, NONE), 6.806113, 0)
