"""Random trial models that are also C, and the means to run them as C.

A model has many functions `uint fN(global const Data *d, int x, int y)`. A case is one function
with one of the INPUTS, and the data says which case each trial runs, so one build serves all.
"""

import random
import re
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass, field

INPUTS = [(x, y) for x in range(-3, 9) for y in (-2, 0, 1, 3, 4, 7)]
CODES = [2, 0, 3, 1, 4, 2]  # d->g
WIDE = 256  # the length of the array that probes read

# The model's definition of each macro, and C's.
MACROS = {
    "IN(i, n)": ("i", "checked(i, n, __LINE__)"),
    "PROBE(k, i)": ("d->wide[i]", "d->wide[probed(k, i, __LINE__)]"),
    "POINTER": ("int *", "Fat"),
    "WHOLE(a)": ("a", "fat(a, 0, sizeof(a))"),
    "ELEMENT(a, i)": ("&a[i]", "fat(a, i, sizeof(a))"),
    "NOTHING": ("0", "fat(0, 0, 0)"),
    "ONE(s)": ("&s", "fat(&s, 0, sizeof(s))"),
    "FIRST_ROW(m)": ("m[0]", "fat(m, 0, sizeof(m))"),
    "FLAT(m)": ("(int *)m", "fat(m, 0, sizeof(m))"),
    "CELL(m, i, k)": ("&m[i][k]", "fat(m, (long)(i) * COUNT(m[0]) + (k), sizeof(m))"),
    "PLUS(p, i)": ("((p) + (i))", "moved(p, i)"),
    "SWAPPED(p, i)": ("((i) + (p))", "moved(p, i)"),
    "MINUS(p, i)": ("((p) - (i))", "moved(p, -(long)(i))"),
    "ADDRESS(p, i)": ("&(p)[i]", "moved(p, i)"),
    "RECAST(p)": ("(int *)(char *)(p)", "(p)"),
    "ADVANCE(p, i)": ("((p) += (i))", "advanced(&(p), i, 0)"),
    "RETREAT(p, i)": ("((p) -= (i))", "advanced(&(p), -(long)(i), 0)"),
    "AFTER_UP(p)": ("++(p)", "advanced(&(p), 1, 0)"),
    "AFTER_DOWN(p)": ("--(p)", "advanced(&(p), -1, 0)"),
    "BEFORE_UP(p)": ("(p)++", "advanced(&(p), 1, 1)"),
    "BEFORE_DOWN(p)": ("(p)--", "advanced(&(p), -1, 1)"),
    "AT(p, i)": ("(p)[i]", "(*target(moved(p, i), __LINE__))"),
    "GET(p)": ("(*(p))", "(*target(p, __LINE__))"),
    "BYTE(p, i)": ("((uchar *)(p))[i]", "byte_at(p, i, __LINE__)"),
    "TABLE_AT(a, i, k)": ("(a + (i))[k]", "a[checked((long)(i) + (k), COUNT(a), __LINE__)]"),
    "DOT(a, i, b, n)": (
        "dot_product(a + (i), b, n)",
        "dot(a, COUNT(a), i, b, COUNT(b), n, __LINE__)",
    ),
}

SHIM = r"""
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
typedef float real;
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;
#define global
#define shared
#define constant const
#define COUNT(a) (long)(sizeof(a) / sizeof(a)[0])
static int min(int a, int b) { return a < b ? a : b; }
static int max(int a, int b) { return a > b ? a : b; }
static int clamp(int a, int low, int high) { return min(max(a, low), high); }
static int abs(int a) { return max(a, -a); }

// A case goes on after an overrun, since a refusal may name a later one than the first.
static long checked(long i, long length, int line) {
    if (i >= 0 && i < length)
        return i;
    printf(" %d", line);
    return 0;
}

static long lowest[PROBES], highest[PROBES];
static bool is_probed[PROBES];
static long probed(int k, long i, int line) {
    lowest[k] = is_probed[k] && lowest[k] < i ? lowest[k] : i;
    highest[k] = is_probed[k] && highest[k] > i ? highest[k] : i;
    is_probed[k] = true;
    return checked(i, WIDE, line);
}

typedef struct { int *start; long at, length; } Fat;
static Fat fat(void *start, long at, long bytes) { return (Fat){start, at, bytes / sizeof(int)}; }
static Fat moved(Fat p, long by) { return (Fat){p.start, p.at + by, p.length}; }
static Fat advanced(Fat *p, long by, bool gives_old) {
    p->at += by;
    return moved(*p, gives_old ? -by : 0);
}
static int *target(Fat p, int line) {
    static int spare;
    long at = checked(p.at, p.length, line);
    return p.start ? p.start + at : &spare;
}
static uchar byte_at(Fat p, long i, int line) {
    return ((uchar *)p.start)[checked(p.at * 4 + i, p.length * 4, line)];
}
static real dot(real *a, long room, long at, real *b, long other_room, int n, int line) {
    real sum = 0;
    for (int i = 0; i < n; i++)
        sum += a[checked(at + i, room, line)] * b[checked(i, other_room, line)];
    return sum;
}

static sigjmp_buf escape;
static void on_trap(int number) { siglongjmp(escape, 1); }
"""

MAIN = r"""
int main(void) {
    signal(SIGILL, on_trap);
    signal(SIGTRAP, on_trap);
    for (volatile int k = 0; k < CASES; k++) {
        printf("case");
        if (sigsetjmp(escape, 1))
            printf(" = undefined\n");
        else
            printf(" = %u\n", run_case(&DATA, k));
    }
    for (int k = 0; k < PROBES; k++)
        if (is_probed[k])
            printf("probe %d %ld %ld\n", k, lowest[k], highest[k]);
}
"""

# What is undefined traps, and the case is then left out, since C has no answer for it.
FLAGS = [
    *("-std=gnu11", "-w", "-fsigned-char", "-fsanitize-undefined-trap-on-error"),
    "-fsanitize=signed-integer-overflow,shift,integer-divide-by-zero,float-cast-overflow",
]


@dataclass
class Case:
    """What C made of a case. `overruns` are line numbers, in the order of the accesses."""

    number: int
    value: int
    overruns: list

    @property
    def function(self):
        return self.number // len(INPUTS)


@dataclass
class Program:
    prelude: str
    functions: list
    offsets: dict = field(default_factory=dict)  # that each probe adds to its subscript

    @property
    def size(self):
        return len(self.functions) * len(INPUTS)

    def text(self, side, call=None):
        """Side 0 is for simrun and 1 for C. Their lines have the same numbers.

        `call` replaces the code that chooses a case.
        """
        count = len(INPUTS)
        inputs = f"d, d->x[k % {count}], d->y[k % {count}]"
        arms = [f"case {k}: return f{k}({inputs});" for k in range(len(self.functions))]
        choice = f"switch (k / {count}) {{ {' '.join(arms)} }} return 0;"
        lines = [
            "" if side else "#include <simrun/trial.h>",
            *(f"#define {name} {bodies[side]}" for name, bodies in MACROS.items()),
            f"typedef struct {{ int x[{count}], y[{count}], g[6], wide[{WIDE}];",
            f"                 int cases[{self.size + 2}]; }} Data;",
            self.prelude,
            *self.functions,
            f"uint run_case(global const Data *d, int k) {{ {call or choice} }}\n",
        ]
        return re.sub(r"@(\d+)", lambda at: self.offsets.get(int(at[1]), ""), "\n".join(lines))

    def model(self, call=None):
        return self.text(0, call) + (
            "typedef struct { uint value; } Outcome;\n"
            "void trial(Outcome *out, global const Data *d, Context *c) {\n"
            "    out->value = run_case(d, d->cases[c->world]);\n"
            "}\n"
        )

    def data(self, numbers=()):
        """The last two cases fix the range of all, so that every run has the same proofs."""
        cases = [*numbers, *[0] * (self.size + 1 - len(numbers)), self.size - 1]
        x, y = map(list, zip(*INPUTS, strict=True))
        return {"x": x, "y": y, "g": CODES, "wide": list(range(1, WIDE + 1)), "cases": cases}

    def run_as_c(self, folder, call=None):
        """Returns the cases that are defined, and the extremes of each probe's subscript."""
        data = ", ".join(f".{name} = {{{str(row)[1:-1]}}}" for name, row in self.data().items())
        probes = "".join(self.functions).count("@") + 1
        (folder / "model.c").write_text(
            f"enum {{ WIDE = {WIDE}, PROBES = {probes}, CASES = {self.size} }};\n{SHIM}"
            f"#line 1\n{self.text(1, call)}static const Data DATA = {{{data}}};\n{MAIN}"
        )
        subprocess.run(["cc", *FLAGS, "model.c", "-o", "model"], cwd=folder, check=True)
        done = subprocess.run([folder / "model"], capture_output=True, text=True, check=True)
        rows = [line.split() for line in done.stdout.splitlines()]
        cases = [
            Case(number, int(row[-1]), [int(line) for line in row[1:-2]])
            for number, row in enumerate(rows[: self.size])
            if row[-1] != "undefined"
        ]
        return cases, {int(k): (int(low), int(high)) for _, k, low, high in rows[self.size :]}


class Writer:
    """Writes functions a line at a time. Subclasses list their statements with weights."""

    def __init__(self, seed):
        self.random = random.Random(f"{type(self).__name__} {seed}")
        self.names = 0

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, probability):
        return self.random.random() < probability

    def between(self, low, high):
        return self.random.randint(low, high)

    def fresh(self, stem):
        self.names += 1
        return f"{stem}{self.names}"

    def line(self, text):
        self.lines.append("    " * self.depth + text)

    def mix(self, value):
        self.line(f"h = h * 31 + (uint)({value});")

    @contextmanager
    def braces(self, head, tail="", **changes):
        """Within them, `changes` replace attributes such as `in_loop`."""
        outer = {name: getattr(self, name) for name in ("variables", *changes)}
        self.line(f"{head} {{".lstrip())
        vars(self).update(changes, variables=dict(self.variables), depth=self.depth + 1)
        yield
        vars(self).update(outer, depth=self.depth - 1)
        self.line(f"}} {tail}".rstrip())

    def block(self, most=3):
        kinds = self.SIMPLE if self.depth > 3 or len(self.lines) > 30 else self.SIMPLE | self.NESTED
        for name in self.random.choices(list(kinds), list(kinds.values()), k=self.between(1, most)):
            getattr(self, name)()

    def function(self, number):
        self.lines, self.depth, self.variables = [], 0, {}
        self.in_loop = self.in_switch = False
        self.label = None
        with self.braces(f"uint f{number}(global const Data *d, int x, int y)"):
            self.line("uint h = 1;")
            self.body()
            self.line("return h;")
        return "\n".join(self.lines)

    def program(self, count):
        return Program(self.PRELUDE, [self.function(k) for k in range(count)])

    def branch(self):
        with self.braces(f"if ({self.condition()})"):
            if self.chance(0.3):
                self.declare()
            self.block()
        if self.chance(0.5):
            with self.braces(self.pick("else", f"else if ({self.condition()})")):
                self.block(2)

    def jump(self):
        jumps = ["return h;"] + ["break;"] * 2 * (self.in_loop or self.in_switch)
        jumps += ["continue;"] * 2 * self.in_loop + [f"goto {self.label};"] * 3 * bool(self.label)
        self.line(f"if ({self.condition()}) {self.pick(*jumps)}")

    def switch(self):
        labels = [f"case {k}:" for k in self.random.sample(range(-1, 5), self.between(1, 3))]
        labels += ["default:"] * self.chance(0.6)
        self.random.shuffle(labels)
        with self.braces(f"switch ({self.selector()})", in_switch=True):
            for label in labels:
                with self.braces(label, self.pick("", "break;")):
                    self.block(2)

    def forward_goto(self):
        label = self.fresh("done")
        with self.braces("", label=label):
            self.line(f"if ({self.condition()}) goto {label};")
            self.block()
        self.line(f"{label}:;")

    def backward_goto(self):
        label, turns = self.fresh("again"), self.fresh("turns")
        self.line(f"int {turns} = 0;")
        with self.braces(f"{label}:"):
            self.block(2)
        self.line(f"if (++{turns} < 3 && ({self.condition()})) goto {label};")
