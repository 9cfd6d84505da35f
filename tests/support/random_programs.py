"""Random OpenCL C functions of six parameters, over all that gradients can be derived from.

Values stay moderate by construction, since every assignment passes through something bounded, and
every subscript stays within its array.
"""

import random
from dataclasses import dataclass, field, replace

LENGTH = 4  # of every array

PRELUDE = """
#include <simrun/posterior.h>

#define LENGTH 4
enum { TWO = 2, THREE };
constant real table[] = {0.3, -0.7, 1.1, 0.45};

typedef struct { real x; int n; real v[2]; } Piece;
typedef struct { real w[LENGTH]; real gap[LENGTH] MISSING; int at[LENGTH]; int few; } Data;

real weight(global const Data *d, int i) { return d->w[i % LENGTH] * 2; }
void fill(real *out, int n) { for (int i = 0; i < n; i++) out[i] = 0.1 * i; }
real bump(real *x) { *x = sin(*x + 0.3); return *x * 0.5; }
void swap(real *a, real *b) { real kept = *a; *a = *b; *b = kept; }
void swap_pointers(real **a, real **b) { real *kept = *a; *a = *b; *b = kept; }
real *larger(real *a, real *b) { if (*a > *b + 0.01) return a; return b; }
Piece turn(Piece a, real by) {
    a.x = sin(a.x * by + a.v[a.n & 1]);
    return (Piece){.x = a.v[0], .n = a.n + 1, .v = {a.x, a.v[1]}};
}
"""

DATA = {
    "w": [0.4, -1.2, 0.9, 0.15],
    "gap": [0.5, None, -0.3, None],
    "at": [2, 0, 2, 3],
    "few": 3,
}

UNARY = [
    "sin({})",
    "cos({})",
    "tanh({})",
    "atan({})",
    "inv_logit({})",
    "erf({})",
    "log1p_exp({})",
    "exp(sin({}))",
    "log(2 + cos({}))",
    "sqrt(1.5 + sin({}))",
    "fabs({} + 0.013)",
    "pow({}, 2)",
    "-({})",
    "(real)({})",
]
BINARY = [
    "{} + {}",
    "({} - ({}))",
    "({}) * ({})",
    "({}) / (2 + sin({}))",
    "fmax({}, {} + 0.017)",
    "log_sum_exp({}, {})",
    "normal_lpdf({}, 0.1, 2 + cos({}))",
    "pow(2 + sin({}), cos({}))",
]


@dataclass
class Scope:
    """What code may name, and how it may jump."""

    reals: list  # places that can be assigned
    arrays: list  # private arrays and pointers to them
    inputs: list  # arrays that can only be read
    pointers: list = field(default_factory=list)
    pieces: list = field(default_factory=list)
    counters: list = field(default_factory=list)  # each from 0 to LENGTH - 1
    integers: list = field(default_factory=list)  # can be assigned; never negative
    jumps: list = field(default_factory=list)
    depth: int = 0
    calls: bool = True

    def inner(self, **changes):
        lists = {name: list(value) for name, value in vars(self).items() if isinstance(value, list)}
        return replace(self, **{**lists, "depth": self.depth + 1, **changes})


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.prefix = f"s{seed}"
        self.names = 0
        self.helpers = []

    def pick(self, *options):
        return self.random.choice(options)

    def name(self, stem):
        self.names += 1
        return f"{stem}{self.names}"

    def index(self, scope):
        options = [str(self.random.randrange(LENGTH)), "TWO", *scope.counters * 4]
        options += [f"d->at[{counter}]" for counter in scope.counters]
        options += [f"{integer} % LENGTH" for integer in scope.integers]
        return self.pick(*options)

    def place(self, scope):
        options = [*scope.reals, *(f"{array}[{self.index(scope)}]" for array in scope.arrays)]
        options += [f"{piece}.{self.pick('x', 'v[0]', 'v[1]')}" for piece in scope.pieces]
        options += [f"*({pointer} + {self.index(scope)})" for pointer in scope.pointers]
        return self.pick(*options)

    def value(self, scope, depth=2):
        roll = self.random.random()
        if depth == 0 or roll < 0.15:
            given = f"{self.pick(*scope.inputs)}[{self.index(scope)}]"
            fixed = self.pick("0.7", "THREE", "table[1]", f"weight(d, {self.index(scope)})")
            return self.pick(self.place(scope), self.place(scope), self.place(scope), given, fixed)
        first, second = self.value(scope, depth - 1), self.value(scope, depth - 1)
        if roll < 0.4:
            return self.pick(*UNARY).format(first)
        if roll < 0.47:
            return f"({self.condition(scope, 0)} ? {first} : {second})"
        if roll < 0.52:
            return f"dot_product({self.pick(*scope.arrays)}, {self.pick(*scope.inputs)}, LENGTH)"
        return self.pick(*BINARY).format(first, second)

    def bounded(self, scope):
        return f"{self.pick('sin', 'atan')}({self.value(scope)})"

    def condition(self, scope, depth=1):
        smooth = f"{self.value(scope, 0)} {self.pick('<', '>')} {self.pick('0.237', '-0.113')}"
        options = [smooth, smooth, f"{self.index(scope)} {self.pick('== 1', '!= 2', '> 1')}"]
        if depth:
            effect = f"({self.place(scope)} = {self.bounded(scope)}) > 0.219"
            options += [effect, f"({smooth} {self.pick('&&', '||')} {effect})"]
            options += [f"{integer}++ % 2" for integer in scope.integers]
        return self.pick(*options)

    def assignment(self, scope):
        place, value = self.place(scope), self.bounded(scope)
        return self.pick(
            f"{place} = {value};",
            f"{place} = {value};",
            f"{place} {self.pick('+=', '-=', '*=')} {value};",
            f"{place} /= 2 + {value};",
            f"{place} = {place} * 0.5 + {value};",
            f"{place} = {self.place(scope)}, ({place}){self.pick('++', '--')};",
            f"{place} = {self.pick('0.25', self.place(scope))};",
        )

    def accumulation(self, scope):
        index = self.index(scope)
        unused = self.name("unused")
        return self.pick(
            f"total += {self.value(scope)};",
            f"total -= {self.value(scope)};",
            f"{{ real {unused} = log(d->gap[{index}] + 2) * {self.value(scope)};\n"
            f"if (!isnan(d->gap[{index}])) total += {unused}; }}",
        )

    def declaration(self, scope):
        name = self.name("v")
        one, two = self.bounded(scope), self.bounded(scope)
        kind, text = self.pick(
            (scope.reals, f"real {name} = {one};"),
            (scope.arrays, f"real {name}[LENGTH] = {{{one}, [2] = {two}}};"),
            (scope.arrays, f"real {name}[16 * LENGTH] = {{{one}, {two}}};"),
            (scope.pieces, f"Piece {name} = {{{one}, 1, {{{two}}}}};"),
            (scope.integers, f"int {name} = {self.index(scope)};"),
            (scope.pointers, f"real *{name} = {self.pick(*scope.arrays)};"),
        )
        kind.append(name)
        return text

    def indirection(self, scope):
        one, two = self.place(scope), self.place(scope)
        array, other = self.pick(*scope.arrays), self.pick(*scope.arrays)
        options = [
            f"swap(&{one}, &{two});",
            f"*larger(&{one}, &{two}) *= {self.bounded(scope)};",
            f"{one} = sin({two} * bump(&{two}));",
            f"fill({array}, {self.index(scope)});",
            f"{{ real out[LENGTH]; multiply(out, {array}, {other}, 2, 2, 2);\n"
            f"{one} = sin(out[1] + out[2]); }}",
            f"{{ real a[2] = {{sin({one}), sin({two})}};\n"
            f"rank_k_update({array}, 0.3 * a[0], a, 2, 1); }}",
        ]
        for pointer in scope.pointers:
            options += [
                f"{pointer} = {self.condition(scope, 0)} ? outer : spare;",
                f"swap_pointers(&{pointer}, &cursor);" if pointer == "partner" else ";",
            ]
        for piece in scope.pieces:
            options += [f"{piece} = turn({self.pick(*scope.pieces)}, {one});"] * 2
            options += [f"{piece} = {self.pick(*scope.pieces)};"]
        return self.pick(*options)

    def call(self, scope):
        """Calls a new helper, perhaps with one array for both of its pointers."""
        name = self.name(f"{self.prefix}_helper")
        inside = Scope(["x"], ["outer", "spare"], ["spare"], depth=2, calls=False)
        inside.jumps = ["return total + x;"]
        self.helpers.append(
            f"real {name}(real *outer, real spare[], real x, global const Data *d) {{\n"
            f"real total = 0;\n{self.block(inside, 3)}\nreturn total + {self.value(inside)};\n}}"
        )
        arrays = scope.arrays + scope.pointers
        arguments = f"{self.pick(*arrays)}, {self.pick(*arrays)}, {self.bounded(scope)}, d"
        return self.pick("total += {};", f"{self.place(scope)} = sin({{}});").format(
            f"{name}({arguments})"
        )

    def branch(self, scope):
        text = f"if ({self.condition(scope)}) {{\n{self.block(scope.inner(), 2)}\n}}"
        return text + self.pick("", f" else {{\n{self.block(scope.inner(), 2)}\n}}")

    def jump(self, scope):
        return f"if ({self.condition(scope)}) {self.pick(*scope.jumps)}" if scope.jumps else ";"

    def switch(self, scope):
        text = f"switch ({self.index(scope)}) {{\n"
        for label in self.random.sample(["case 0:", "case 1: case THREE:", "default:"], 3):
            body = self.block(scope.inner(jumps=[*scope.jumps, "break;"]), 1)
            text += f"{label} {{\n{body}\n}} {self.pick('break;', 'break;', '')}\n"
        return text + "}"

    def loop(self, scope):
        i = self.name("i")
        jumps = [*scope.jumps, "break;", "continue;", "continue;"]
        body = self.block(scope.inner(counters=[*scope.counters, i], jumps=jumps), 3)
        start = self.index(scope)
        return self.pick(
            *[f"for (int {i} = 0; {i} < LENGTH; {i}++) {{\n{body}\n}}"] * 3,
            f"for (int {i} = {start}; {i} <= d->few; ++{i}) {{\n{body}\n}}",
            f"for (int {i} = LENGTH - 1; {i} >= (int)({start}); {i}--) {{\n{body}\n}}",
            f"for (uint {i} = 0; LENGTH > {i}; {i} += 2) {{\n{body}\n}}",
            f"{{ int {i}; for ({i} = 0; {i} < 3; {i}++) {{\n{body}\n}} total *= 1 + 0.1 * {i}; }}",
            f"{{ int {i} = LENGTH; while ({i}-- > 0) {{\n{body}\n}} }}",
            f"{{ int {i} = 0; do {{\n{body}\n}} while (++{i} < d->few); }}",
            f"{{ int {i} = 1; do {{\n{body}\n}} while (0); }}",
        )

    def recurrence(self, scope):
        """Fills an array from its own earlier elements, or outruns a tape."""
        t, array = self.name("t"), self.pick(*scope.arrays)
        inner = scope.inner(counters=[*scope.counters, t])
        value, change = self.value(inner, 1), self.pick("=", "+=", "*=")
        extra = self.pick(";", self.accumulation(inner), self.assignment(inner))
        place = self.place(scope)
        return self.pick(
            f"for (int {t} = 1; {t} < LENGTH; {t}++) {{\n"
            f"{array}[{t}] {change} sin({array}[{t} - 1] * {value});\n{extra} }}",
            f"for (int {t} = LENGTH - 2; {t} >= 0; {t}--) {{\n"
            f"{array}[{t}] {change} sin({array}[{t} + 1] + {array}[d->at[{t}]]);\n{extra} }}",
            # The subscript misleads the guess at the tape's length.
            f"for (int u = 0; u < 3 * d->few + 2; u++) {{ int {t} = u % LENGTH;\n"
            f"{place} = 0.6 * sin({place} + 0.3 * ({value}) + (u < LENGTH ? table[u] : 0)); }}",
            f"for (real *walk = {array}; walk < {array} + LENGTH; walk++)\n"
            f"{self.pick('total +=', '*walk =')} sin(*walk * {self.value(scope, 1)});",
        )

    def block(self, scope, most):
        kinds = [self.assignment] * 4 + [self.accumulation, self.declaration, self.indirection] * 2
        kinds += [self.jump] * 2 + [self.recurrence] * (scope.depth < 3)
        if scope.depth < 3:
            kinds += [self.loop] * 4 + [self.branch] * 2 + [self.switch] + [self.call] * scope.calls
        count = self.random.randint(max(1, most // 2), most)
        return "\n".join(self.pick(*kinds)(scope) for _ in range(count))

    def function(self):
        scope = Scope(["x", "y"], ["outer", "spare"], ["given"], ["cursor", "partner"])
        body = self.block(scope, 3)
        scope.jumps = ["return total + x * y;"]
        body += "\n" + self.block(scope, 3)
        return "\n".join(self.helpers) + (
            f"\nreal {self.prefix}(shared const real *given, global const Data *d) {{\n"
            "real total = 0, x = given[4], y = given[5] * given[0];\n"
            "real outer[] = {given[0], given[1], given[2], given[3]}, spare[LENGTH] = {x, 0.2};\n"
            f"real *cursor = outer, *partner = spare;\n{body}\n"
            "for (int k = 0; k < LENGTH; k++) total += sin(outer[k] + k) * cos(spare[k] + x);\n"
            "return total + y * *cursor;\n}\n"
        )


def random_model(seeds):
    """A posterior with a field, and a term of the prior, for each seed."""
    fields = "".join(f"real of_{seed}[6];\n" for seed in seeds)
    terms = " + ".join(f"s{seed}(p->of_{seed}, d)" for seed in seeds)
    return (
        f"{PRELUDE}\ntypedef struct {{\n{fields}}} Params;\n"
        + "".join(Writer(seed).function() for seed in seeds)
        + f"real log_prior(shared const Params *p, global const Data *d) {{ return {terms}; }}\n"
    )


def random_likelihood(seed):
    """One such function for each of 21 observations, which a CPU takes in strips."""
    given = "p->given[i % 2]" if seed % 2 else "p->given[1]"
    return (
        f"{PRELUDE}\ntypedef struct {{ real given[2][6]; }} Params;\n#define OBSERVATIONS 21\n"
        f"{Writer(seed).function()}"
        "real log_likelihood(shared const Params *p, global const Data *d, int i) {\n"
        f"return sin(i + s{seed}({given}, d)); }}\n"
    )
