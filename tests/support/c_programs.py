"""Random trial models that are also C, and the means to run them as C.

A model has many functions `uint fN(global const Data *d, int x, int y)`. A case is one function
with one of the INPUTS, and the data says which case each trial runs, so one build serves all.

- Language uses as much of C as it can, and stays within its arrays.
- Ranges moves integers through guards and loops, and uses them as subscripts.
- Pointers does that with every form of pointer.

The last two use macros for subscripts and pointers. For simrun these are the plain operators, and
for C they test each access. Each statement has a line of its own, so the first overrun has one
line whatever the order in which a compiler evaluates operands.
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


# The whole language

# The greatest size of a value. Signed variables are kept small, so that sums seldom overflow.
SIZES = {
    "bool": 1,
    "char": 2**7,
    "uchar": 2**8,
    "short": 2**15,
    "ushort": 2**16,
    "int": 2**16,
    "uint": 2**32,
    "long": 2**36,
    "ulong": 2**64,
}
PROMOTED = ["int", "uint", "long", "ulong"]
LIMITS = {"int": 2**30, "uint": 2**32, "long": 2**62, "ulong": 2**64}
LEVELS = ["||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %"]
PRECEDENCE = {op: 3 + level for level, ops in enumerate(LEVELS) for op in ops.split()}
COMMA, CONDITIONAL, UNARY, POSTFIX = 0, 2, 13, 14


@dataclass
class Term:
    """An integer expression, with its type after promotion and a bound on its size."""

    text: str
    type: str = "int"
    size: int = SIZES["int"]
    precedence: int = POSTFIX

    def at(self, precedence):
        return self.text if self.precedence >= precedence else f"({self.text})"

    def __str__(self):
        return self.at(CONDITIONAL)


def typed(text, name, precedence=POSTFIX):
    return Term(text, name if name in PROMOTED else "int", SIZES[name], precedence)


def literal(value):
    return Term(str(value), size=value)


def cast(name, term):
    size = LIMITS[name] * 2 if name in ("int", "long") else SIZES[name]
    size = min(size, term.size) if name in ("int", "long") else size
    return Term(f"({name}){term.at(UNARY)}", typed("", name).type, size, UNARY)


def common_type(a, b):
    return max(a.type, b.type, key=PROMOTED.index)


def binary(a, op, b):
    """Takes the left operand as unsigned where a signed result might overflow."""
    kind, level = a.type if op in ("<<", ">>") else common_type(a, b), PRECEDENCE[op]
    sizes = {"+": a.size + b.size, "-": a.size + b.size, "*": a.size * b.size, "%": b.size}
    size = sizes.get(op, a.size if op in ("/", ">>") else 2 * max(a.size, b.size))
    if op in ("||", "&&", "==", "!=", "<", "<=", ">", ">="):
        kind, size = "int", 1
    elif kind[0] == "u":
        size = b.size if op == "%" and b.text.isdigit() else LIMITS[kind]
    elif op == "<<" or (op in "+-*/" and size > LIMITS[kind]):
        return binary(cast(f"u{kind}", a), op, b)
    return Term(f"{a.at(level)} {op} {b.at(level + 1)}", kind, size, level)


class Language(Writer):
    PRELUDE = """
enum Colour { RED, GREEN = 5, BLUE, DARK = -2, DARKER, MIXED = GREEN * 2 + BLUE % 4 };
typedef int Row[3];
typedef short Small;
typedef struct { char tag; int v[2]; short s; } Piece;
typedef struct Node { int value; struct Node *next; } Node;
typedef struct { Piece pieces[2]; long total; uchar flags[3]; } Box;
typedef struct { int *p; int n; } View;
typedef union { uint whole; uchar bytes[4]; ushort halves[2]; } Word;
const int PRIMES[] = {2, 3, 5, 7, 11, 13};
constant short GRID[2][3] = {{1, -2}, 4, 5, -6};
static const Piece PIECES[] = {{'a', {1, 2}, 3}, [2] = {.v[1] = 9, 8}, {7, 6, 5}};
constant char TEXT[] = "a\\tb\\x41\\101" "\\\\\\"";
int total(const int *p, int n) { int sum = 0; while (n-- > 0) sum += *p++ % 100; return sum; }
int *larger(int *a, int *b) { return *a > *b ? a : b; }
void swap(int **a, int **b) { int *kept = *a; *a = *b; *b = kept; }
static inline Piece turn(Piece a, char by) { return (Piece){by, {a.v[1], a.s}, .s = a.tag}; }
int corner(Row rows[], int i, int k) { return rows[i][k]; }
int last(View view) { return view.p[view.n - 1]; }
View rest(View view) { view.p++, view.n--; return view; }
uchar low_byte(uchar a) { return a; }
int look_up(constant int *table, int i) { return i[table]; }
int code(global const int *codes, int i) { return *(codes + i); }
"""
    SIMPLE = {  # noqa: RUF012
        "observe": 4,
        "assign": 5,
        "declare": 2,
        "effects": 2,
        "move_pointer": 3,
        "aggregate": 4,
        "jump": 1,
    }
    NESTED = {  # noqa: RUF012
        "branch": 2,
        "loop": 3,
        "switch": 1,
        "forward_goto": 0.5,
        "backward_goto": 0.5,
        "unbraced": 1,
        "odd_switch": 0.3,
    }

    def body(self):
        """Each of p, q, slots and view points at 3 elements or more, at all times."""
        self.variables = {"x": "int", "y": "int"}
        self.hidden = None
        self.line(f"int a[6] = {self.initializer([6])}, *p = a + 1, *q = &a[3];")
        self.line(f"Row m[3] = {self.initializer([3, 3])};")
        self.line(f"short cube[2][2][3] = {self.initializer([2, 2, 3])};")
        pieces = self.pick(
            "{x, y, 2, 3, 4, 5}",
            "{{{x, {y}}, {1, 2, 3, 4}}, 5, {6}}",
            "{.pieces[1].v = {x, y}, 7, 8, 9}",
            "{.flags = {[1] = x, y}, .pieces = {[0].s = 4, {y}}}",
            "{PIECES[2], turn(PIECES[0], x), .flags[2] = y}",
        )
        self.line(f"Box box = {pieces};")
        self.line(f"Word word = {self.pick('{x}', '{.bytes = {x, y, 3, 4}}', '{0x1020304}')};")
        self.line("int *slots[2] = {m[1], a}, **handle = &slots[1];")
        self.line(f"View view = {self.pick('{a + 2, 3}', '{.n = 3, .p = m[2]}')};")
        self.declare()
        for _ in range(3):
            self.block()
        self.mix("total(a, 6) + total(m[0], 9) * 7 + word.whole + *p + q[2] + box.total")

    def initializer(self, shape):
        def value():
            return self.pick("x", "y", "x - y", "BLUE", str(self.between(-9, 99)))

        def nested(shape):
            if not shape:
                return value()
            return f"{{{', '.join(nested(shape[1:]) for _ in range(self.between(1, shape[0])))}}}"

        style = self.between(0, 2)
        if style == 0:
            return nested(shape)
        if style == 1:
            return f"{{{', '.join(value() for _ in range(self.between(2, 6)))},}}"
        # A value after a designated one goes in the next element, so that must exist.
        places = ["".join(f"[{self.between(0, n - 2)}]" for n in shape) for _ in range(2)]
        return f"{{{places[0]} = {value()}, {value()}, {places[1]} = {value()}}}"

    def index(self, length, depth=1):
        """In range, though in half of the forms no interval shows it."""
        term = self.term(depth)
        name = self.pick("x", "y")
        return self.pick(
            str(self.between(0, length - 1)),
            str(binary(cast("uint", term), "%", literal(length))),
            f"({binary(term, '%', literal(length))} + {length}) % {length}",
            f"(uchar){name} - (uchar){name} / {length} * {length}",
            f"(int)({name} * 1u * {name} % 4) * {length - 1}",
            f"({name} & 7) - ({name} & 7) + {self.between(0, length - 1)}",
        )

    def pointer(self, depth=1):
        """At 3 ints or more."""
        simple = ("a", "p", "q", "view.p", "*handle", "m[0]", "(int *)m", "&a[2]")
        if depth <= 0:
            return self.pick(*simple)
        i, j = self.index(2, depth - 1), self.index(3, depth - 1)
        first, second = self.pointer(depth - 1), self.pointer(depth - 1)
        return self.pick(
            *(f"a + ({j})", f"({j}) + a", f"a + 3 - ({j})", f"&a[{j}]", f"slots[{i}]", first),
            *(f"m[{j}]", f"&m[{i}][{j}]", f"*(m + ({j}))", f"m[0] + 4 + ({j})"),
            f"({self.term(depth).at(3)} ? {first} : {second})",
            f"larger({first}, {second})",
            f"(int *)((char *)({first}) + sizeof(int)) - 1",
            f"(h, {first})",
            f"({{ int *inner = {first}; inner + 1; }}) - 1",
            f"(View){{{first}, 3}}.p",
            f"&({first})[3] - 3",
        )

    def place(self, depth=1):
        if depth <= 0 or self.chance(0.4):
            name = self.pick(*(name for name in self.variables if name != self.hidden))
            return name, self.variables[name]
        i, j, k = (self.index(n, depth - 1) for n in (2, 3, 2))
        return self.pick(
            (f"a[{self.index(6, depth - 1)}]", "int"),
            (f"({j})[a]", "int"),
            (f"m[{i}][{j}]", "int"),
            (f"cube[{i}][{k}][{j}]", "short"),
            (f"({self.pointer(depth - 1)})[{j}]", "int"),
            (f"(*({self.pointer(depth)}))", "int"),
            (f"box.pieces[{i}].v[{k}]", "int"),
            (f"(box.pieces + ({i}))->{self.pick('tag', 's')}", "char"),
            (f"(&box)->flags[{j}]", "uchar"),
            ("box.total", "long"),
            (f"word.bytes[{j}]", "uchar"),
            (f"word.halves[{i}]", "ushort"),
        )

    def constant(self):
        n = self.between(0, 40)
        return self.pick(
            *(literal(n), literal(n % 4), Term(f"0{n:o}", size=n), Term(f"0x{n:X}", size=n)),
            *(typed(f"{n}u", "uint"), Term(f"{n}L", "long", n), typed(f"{n}UL", "ulong")),
            *(typed("0xFFFFFFF0", "uint"), typed("4294967290", "long")),
            typed("0x8000000000000003", "ulong"),
            Term(self.pick("'a'", "'\\n'", "'\\377'", "'\\''", "true", "DARKER", "MIXED")),
            typed(f"sizeof{self.pick(' a', ' m[0]', ' *cube', '(Box)', ' TEXT')}", "ulong", UNARY),
            typed(f"sizeof({self.pick('Word', 'Small[3]', 'PIECES', 'x++', 'Row')})", "ulong", 13),
        )

    def term(self, depth=3):
        if depth <= 0:
            return typed(*self.place(0)) if self.chance(0.7) else self.constant()
        a, b = self.term(depth - 1), self.term(self.between(0, depth - 1))
        kind = self.between(0, 13)
        if kind < 7:
            op = self.pick(*PRECEDENCE, "+", "-", "*", "^", "-", "/")
            if op in "/%":
                b = self.pick(literal(self.between(1, 9)), binary(b, "|", literal(1)))
            elif op in ("<<", ">>"):
                b = self.pick(literal(self.between(0, 9)), binary(b, "&", literal(15)))
            return binary(a, op, b)
        if kind == 7:
            op, text = self.pick("-", "-", "+", "~", "!"), a.at(UNARY)
            text = f"{op}{' ' * (text[0] == op)}{text}"
            return Term(text, "int", 1, UNARY) if op == "!" else Term(text, a.type, a.size + 1, 13)
        if kind == 8:
            return cast(self.pick(*SIZES), a)
        if kind == 9:
            c = self.term(depth - 1)
            text, name = f"{c.at(3)} ? {a.text} : {b}", common_type(a, b)
            size = LIMITS[name] if name[0] == "u" else max(a.size, b.size)
            return Term(text, name, size, CONDITIONAL)
        return typed(*self.place(depth - 1)) if kind < 12 else self.special(a, b, depth - 1)

    def special(self, a, b, depth):
        i, j = self.index(2, depth), self.index(3, depth)
        small, name = cast("char", a), self.fresh("t")
        return self.pick(
            Term(f"{a.text}, {b}", b.type, b.size, COMMA),
            Term(f"({{ {a.type} {name} = {a}; {name} >>= 1; {name}; }})", a.type, a.size),
            typed(f"sizeof({binary(a, '+', b).text})", "ulong", UNARY),
            Term(f"(int)({small} * 0.25 + {cast('uchar', b)} / 2.0)", precedence=UNARY),
            Term(f"({small} / (real)4 < 1.5e0 - .5f * {cast('char', b)})"),
            Term(f"(short[]){{{a}, {b}, 3}}[{j}]"),
            Term(f"turn((Piece){{.v = {{1, {small}}}}}, {b}).v[{i}]"),
            Term(self.pick(f"PRIMES[{j}]", f"GRID[{i}][{j}]", f"PIECES[{j}].v[{i}]")),
            Term(self.pick(f"TEXT[4 + ({j})]", f'"xyz"[{j}]', f"look_up(PRIMES + 3, {j})")),
            Term(self.pick(f"code(d->g + 1, {j})", f"corner(m + 1, {i}, {j})", f"low_byte({a})")),
            Term(f"total({self.pointer(depth)}, {j})"),
            Term(self.pick("last(view)", "last(rest(view))", "rest(view).p[1]")),
            Term(f"(&a[{j}] - a)", "long", 3),
            Term(f"(a + ({i}) {self.pick('<', '==', '>=')} &a[{j}])"),
            Term(f"{self.pick('min', 'max')}({small}, abs({cast('short', b)}))"),
        )

    def condition(self):
        return self.term(2).text

    def selector(self):
        return binary(cast("short", self.term(2)), "%", literal(5))

    def stored(self, name, depth=3):
        term = self.term(depth)
        is_large = name in ("int", "long") and term.size > SIZES[name]
        return binary(term, "%", literal(self.pick(1000, 32749))) if is_large else term

    def observe(self):
        self.mix(self.term(4).text)

    def declare(self):
        """A block's first line may shadow a name, whose scope starts before its initialiser."""
        may_shadow = self.depth > 1 and self.lines[-1].endswith("{")
        name = self.pick(*self.variables) if may_shadow else "x"
        name = self.fresh("v") if name in ("x", "y") else name
        kind, self.hidden = self.pick(*SIZES), name
        spelt = {"uint": "unsigned", "short": "Small", "ulong": "long unsigned int"}
        self.line(f"{self.pick(kind, spelt.get(kind, kind))} {name} = {self.stored(kind)};")
        self.variables[name], self.hidden = kind, None

    def assign(self):
        place, kind = self.place(2)
        op = self.pick("", "", "+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>")
        if op in ("/", "%", ">>") or (op == "<<" and kind[0] == "u"):
            value = f"1 + ({binary(self.term(2), '&', literal(7))})"
        elif op in ("", "&", "|", "^") or kind in ("uint", "ulong"):
            value = self.stored(kind)
        else:
            op, value = self.pick("+", "-"), cast("char", self.term(2))
        self.line(f"{place} {op}= {value};")

    def effects(self):
        """Effects within expressions, in an order that C fixes."""
        (first, kind), (second, _) = self.place(0), self.place(0)
        step, value = self.pick("++", "--"), self.stored(kind, 2)
        self.mix(
            self.pick(
                f"{first}{step}",
                f"{step}{first}",
                f"- --{first}",
                f"{first} = {value}, {second}{step}",
                f"({first} = {value}) && {step}{second}",
                f"{first}{step} || ({second} ^= 5)",
                f"{first}{step} ? {second} += 2 : ({second} -= 3)",
                f"a[0] = word.bytes[1] = {self.term(0)}",
                f"a[{first}++ & 3]{step}",
                f"({{ for (int n = 0; n < 3; n++) {first} ^= n << 1; {first}; }})",
            )
        )

    def move_pointer(self):
        name = self.pick("p", "q", "view.p", "*handle", f"slots[{self.index(2)}]")
        pointer = self.pointer(2)
        self.line(
            self.pick(
                f"{name} = {pointer};",
                f"{name} = {pointer};",
                f"p = q = {pointer};",
                f"swap(&{name}, {self.pick('&q', 'handle', 'slots', '&view.p')});",
                f"handle = {self.pick('&p', 'slots', 'slots + 1', '&view.p')};",
                "h += *p++, h ^= *++p, h += *p--, --p;",
                "q += 2, h += q[-1], (*q)++, q -= 2;",
                "h += *(*handle)++, h += *--*handle;",
                "for (int *at = p, *end = p + 3; at != end; at++) h = h * 3 + *at;",
            )
        )

    def aggregate(self):
        i, j, value, name = self.index(2), self.index(3), self.stored("int", 2), self.fresh("s")
        self.line(
            self.pick(
                f"box.pieces[{i}] = turn(box.pieces[1], {value});",
                f"box.pieces[0] = {self.term(1).at(3)} ? box.pieces[1] : turn(PIECES[{j}], 1);",
                f"word = (Word){{.halves = {{{value}, 7}}}};",
                f"{{ Box {name} = box; {name}.flags[{j}]++; box = {name}; }}",
                f"{{ Node b = {{{value}}}, c = {{2, &b}};"
                " for (Node *at = &c; at; at = at->next) h = h * 5 + at->value; }",
                f"{{ int (*rows)[3] = m + ({i}); h += rows[1][{j}] + (*rows)[1] + **rows; }}",
                f"{{ short (*plane)[2][3] = &cube[{i}]; h += (*plane)[1][{j}]; }}",
                f"{{ int *{name} = {self.term(1).at(3)} ? p : 0; if ({name}) h += {name}[{j}]; }}",
                f"{{ enum {{ RED = 3, NEXT }}; typedef uchar Small;"
                f" h += (Small)({value}) + NEXT; }}",
                f"{{ int Row = {value}; h += (Row) - 1 + sizeof(Row); }}",
                f"{{ struct Node {{ char c; long n; }} {name}[] = {{1, 2, {value}}};"
                f" h += {name}[{i}].c + sizeof {name}; }}",
                f"{{ enum Colour {name} = {self.term(1).at(3)} ? BLUE : DARK; h += {name} < 0; }}",
                f"{{ View {name}[] = {{p, 3, q, 2}}; h += last({name}[{i}]); }}",
                f"{{ real r = {cast('char', self.term(2))}; r *= 1.5; r++; x = r; x *= 0.5; }}",
            )
        )

    def loop(self):
        n, turns, style = self.fresh("n"), self.between(1, 3), self.between(0, 4)
        if style > 1:
            self.line(f"{self.pick('int', 'uchar', 'long')} {n} = 0;")
        head, tail = [
            (f"for (int {n} = 0; {n} < {turns}; {n}++)", ""),
            (f"for (uint {n} = {turns}, other = 0; {n}-- > other; h++, h ^= 9)", ""),
            (f"while ({n}++ < {turns} && ({self.condition()}))", ""),
            ("do", f"while (++{n} < {turns});"),
            ("for (;;)", ""),
        ][style]
        with self.braces(head, tail, in_loop=True):
            if style == 4:
                self.line(f"if ({n}++ == {turns}) break;")
            self.mix(n)
            self.block()

    def unbraced(self):
        """An else belongs to the nearest if, unless braces say otherwise."""
        a, b = self.condition(), self.condition()
        self.line(
            self.pick(
                f"if ({a}) if ({b}) h += 1; else h += 2;",
                f"if ({a}) {{ if ({b}) h += 1; }} else h += 2;",
                f"if ({a}) for (int n = 0; n < 2; n++) if ({b}) h += 1; else h *= 3;",
                f"if ({a}) ; else do h += 3; while (0);",
            )
        )

    def odd_switch(self):
        """Jumps into a loop, as Duff's device does."""
        n = self.fresh("n")
        self.line(f"int {n} = 2;")
        self.line(f"switch ({self.selector()}) case 0: do {{ h *= 3; case 1: case -1: h += p[{n}];")
        self.line(f"    default: h ^= 6; }} while (--{n} > 0);")


# Subscripts that may overrun


class Ranges(Writer):
    """A probe is a subscript of d->wide. See `tune` for the offset that each has."""

    PRELUDE = """
const int STEPS[6] = {1, 3, 2, [4] = 4};
const char SIGNS[2][3] = {{-1, 1}, {2, -2, 1}};
int wrapped(int i, int n) { return i < 0 ? i + n : i >= n ? i - n : i; }
int limited(int i, int top) { if (i > top) return top; if (i < 0) return 0; return i; }
uchar as_byte(char i) { return i; }
int halvings(int n) { int k = 0; while (n > 1) n /= 2, k++; return k; }
void bump(int *i) { *i += 2; }
"""
    SIMPLE = {"probe": 6, "assign": 6, "declare": 1, "jump": 2, "guarded": 4}  # noqa: RUF012
    NESTED = {  # noqa: RUF012
        "branch": 3,
        "loop": 5,
        "switch": 1.5,
        "forward_goto": 0.2,
        "backward_goto": 0.2,
    }
    TYPES = ("int",) * 8 + ("uint", "uint", "char", "uchar", "short", "long", "ulong", "bool")
    probes = 0

    def body(self):
        self.variables = {"x": "int", "y": "int"}
        self.declare()
        self.declare()
        self.block(4)
        self.block(2)
        self.finish()

    def finish(self):
        for name in list(self.variables)[2:]:
            self.probe(name)

    def variable(self):
        """The later ones are the more likely, since the most has happened to them."""
        names = list(self.variables)
        return names[max(self.between(0, len(names) - 1) for _ in range(2))]

    def assignable(self):
        """Counters are left alone, so that every loop ends."""
        return self.pick(*(name for name, kind in self.variables.items() if kind != "counter"))

    def number(self):
        return str(self.pick(0, 1, 1, 2, 2, 3, 4, 5, 7, -1, -2))

    def term(self, depth=2):
        if depth <= 0:
            return self.variable() if self.chance(0.75) else self.number()
        a, b, k = self.term(depth - 1), self.term(self.between(0, depth - 1)), self.between(1, 5)
        return self.pick(
            *(a, a, f"({a} + {b})", f"({a} - {b})", f"({a} * {b})", f"({a} - {k})", f"({a} + {k})"),
            f"({a} {self.pick('/', '%', '%')} {self.pick(k, k, -k, f'{k}u', f'({b} | 1)')})",
            f"({a} {self.pick('&', '|', '^')} {self.pick(k, b)})",
            self.pick(f"({a} >> {k % 3})", f"(({a} & 3) << ({b} & 3))", f"({a} >> ({b} & 3))"),
            f"({self.pick('-', '~', '!')}({a}))",
            f"({self.pick('char', 'uchar', 'uint', 'int', 'bool', 'long')}){a}",
            f"({self.condition(depth - 1)} ? {a} : {b})",
            f"({self.condition(depth - 1)})",
            f"({self.pick(2, 3, 4)} * {a} % {self.pick(4, 6, 8)})",
            f"{self.pick('min', 'max')}((int){a}, (int){b})",
            self.pick(
                f"abs((int){a})", f"clamp((int){a}, {k - 3}, {k})", f"(int)((char){a} * 0.5)"
            ),
            self.pick(f"wrapped({a}, {k})", f"limited({a}, {b})", f"halvings({a})"),
            self.pick(f"STEPS[(uint){a} % {k + 1}]", f"SIGNS[{a} & 1][{k % 3}]", f"as_byte({a})"),
            f"d->g[{self.pick(f'{a} & 3', f'(uint){a} % 6', k)}]",
        )

    def comparison(self, left, depth=0):
        op = self.pick("<", "<", "<=", ">", ">=", ">=", "==", "!=")
        right = self.pick(self.number(), self.number(), f"{self.between(0, 5)}u", self.term(depth))
        return f"{left} {op} {right}" if self.chance(0.75) else f"{right} {op} {left}"

    def condition(self, depth=1):
        if depth <= 0 or self.chance(0.5):
            return self.comparison(self.term(depth), depth)
        a, b = self.condition(depth - 1), self.condition(depth - 1)
        return self.pick(
            f"({a} && {b})", f"({a} || {b})", f"!({a})", f"!({a} && {b})", self.term(0)
        )

    def selector(self):
        return self.pick(self.variable(), f"(int){self.term(1)}")

    def probe(self, subscript=None):
        subscript = subscript or self.term(self.pick(0, 0, 1, 2))
        self.mix(f"PROBE({self.probes}, {subscript}@{self.probes})")
        self.probes += 1

    def guarded(self):
        """Tests an expression and then uses it, though it may have changed in between."""
        name = self.variable()
        term = self.pick(
            name, name, f"({name} + 1)", f"({name} - 2)", f"(uint){name}", self.term(1)
        )
        a, b = self.comparison(term), self.comparison(term)
        with self.braces(f"if ({self.pick(a, f'{a} && {b}', f'!({a} || {b})', f'{a} || {b}')})"):
            if self.chance(0.4):
                self.block(1)
            self.probe(self.pick(term, term, name))

    def declare(self):
        name, kind = self.fresh("v"), self.pick(*self.TYPES)
        self.line(f"{kind} {name} = {self.pick(self.number(), self.term(1))};")
        self.variables[name] = kind

    def assign(self):
        name, other = self.assignable(), self.assignable()
        step, k = self.pick("++", "--"), self.between(1, 4)
        self.line(
            self.pick(
                *(f"{name} = {self.term()};", f"{name} = {self.term(0)};", f"{name}{step};"),
                f"{name} {self.pick('+', '-')}= {self.pick(k, self.term(1))};",
                f"{name} {self.pick('*', '/', '%', '&', '|', '^', '>>')}= {k};",
                f"{name} = ({name} + {self.number()}) % {k + 1};",
                f"if ({self.comparison(name)}) {name} = {self.term(0)};",
                f"if ({self.pick(name + step, step + name)} {self.pick('<', '>', '==')} {k}) h++;",
                f"h += {self.condition(0)} {self.pick('&&', '||')} {name}{step};",
                f"h += {self.condition(0)} ? {name}{step} : ({other} = {k});",
                f"h += ({{ {name}{step}; {other}; }});",
                f"bump(&{name});" if self.variables[name] == "int" else f"{name} = !{name};",
            )
        )

    def loop(self):
        n, k = self.fresh("n"), self.between(1, 5)
        # Each bound is small whatever the body does to its variables.
        top = self.pick(k, k, f"(int)({self.term(0)} & 7)", f"min((int){self.term(0)}, {k})")
        first, kind = self.pick(0, 0, 1, -1), self.pick("int", "int", "int", "long", "char")
        style = self.between(0, 8)
        if style > 5:
            self.line(f"{kind} {n} = {first};")
        head, tail = [
            (f"for ({kind} {n} = {first}; {n} < {top}; {n}++)", ""),
            (f"for ({kind} {n} = {first}; {n} <= {top}; {n} += {self.pick(1, 2, 3)})", ""),
            (f"for (int {n} = {k}; {n} >= {first}; {n}--, {self.assignable()}++)", ""),
            (f"for ({self.pick('uint', 'uchar', 'ulong')} {n} = {k}; {n} <= {k}; {n}--)", ""),
            (f"for (uint {n} = {k}; {n}-- > 0;)", ""),
            (f"for (int {n} = 1; {n} != {2**k}; {n} *= 2)", ""),
            (f"while ({self.pick(f'{n}++', f'++{n}')} < {top} && {self.condition(0)})", ""),
            ("do", f"while (++{n} < {top});"),
            ("for (;;)", ""),
        ][style]
        if style > 5:
            self.variables[n] = "counter"
        with self.braces(head, tail, in_loop=True):
            self.variables[n] = "counter"
            if style == 8:
                self.line(f"if ({n}++ >= {k}) break;")
            self.block(4)

    def tune(self, program, extremes, share):
        """Puts an extreme of each probe at an end of the array, or for a `share` just past it.

        A proof that misses only that one value then shows as an overrun that goes unreported.
        """
        for k, (low, high) in extremes.items():
            past = self.chance(share)
            if max(-low, high) < 2**30 and high - low < WIDE:
                offset = self.pick(-low - past, WIDE - 1 - high + past)
                program.offsets[k] = f" {'-' if offset < 0 else '+'} {abs(offset)}"
            else:
                program.offsets[k] = self.pick(f" % {WIDE}", "") if past else f" & {WIDE - 1}"


class Pointers(Ranges):
    PRELUDE = (
        Ranges.PRELUDE
        + """
typedef struct { int before; POINTER p; } View;
typedef struct { int v[3], s, w[2]; } Piece;
int fetch(POINTER p, int i) { return AT(p, i); }
void put(POINTER p, int value) { GET(p) = value; }
int total(POINTER p, int n) { int sum = 0; while (n-- > 0) sum += GET(BEFORE_UP(p)); return sum; }
POINTER either(int which, POINTER p, POINTER q) { if (which) return p; return q; }
void skip(POINTER *p, int by) { ADVANCE(*p, by); }
int peek(View view, int i) { return AT(view.p, i); }
"""
    )
    SIMPLE = {"read": 6, "write": 3, "repoint": 5, "assign": 2, "jump": 1, "call": 3}  # noqa: RUF012

    def __init__(self, seed):
        super().__init__(seed)
        # One checked pointer in memory changes how the whole model stores them, so both are tried.
        self.has_pointers_in_memory = seed % 2 == 1

    def body(self):
        self.line("int a[5] = {1, 2, 3, 4, 5}, b[3] = {6, 7, 8}, s = 9;")
        self.line("int m[3][4] = {10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21};")
        self.line("Piece pieces[2] = {22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33};")
        self.line("real r[4] = {1, 2, 3, 4}, t[3] = {5, 6, 7};")
        self.variables = {"x": "int", "y": "int"}
        self.holders = []
        for name in "pq":
            self.line(f"POINTER {name} = {self.pointer(1)};")
            self.holders.append(name)
        if self.has_pointers_in_memory:
            self.line(f"POINTER slots[2] = {{{self.pointer(0)}, {self.pointer(1)}}};")
            self.line(f"View view = {{1, {self.pointer(1)}}};")
            self.line(f"POINTER *handle = {self.pick('&q', 'slots', '&view.p')};")
            self.holders += ["slots[0]", "slots[x & 1]", "view.p", "(*handle)"]
        self.declare()
        self.block()
        self.block()
        self.read()
        self.mix("s + total(WHOLE(a), 5) + 3 * total(WHOLE(b), 3) + 5 * total(FLAT(m), 12)")

    def index(self, length=2):
        """Mostly in range, or else few cases would get past the first lines."""
        term = self.term(1)
        return self.pick(
            *(str(self.between(0, length - 1)), f"(int)((uint){term} % {length})") * 3,
            *(f"limited({term}, {length - 1})", f"(x - x + {self.between(0, length - 1)})") * 2,
            *(f"(int)({term} % {length})", f"limited({term}, {length})", f"(char){term}"),
            self.pick(f"wrapped({self.variable()} % 16, {length})", "(d->g[y & 3] - 1)"),
        )

    def pointer(self, depth):
        i, row = self.index(), self.pick("1", "2", "(uint)x % 3", "y & 1")
        if depth <= 0:
            return self.pick(
                *self.holders * 3,
                *(
                    "WHOLE(a)",
                    "WHOLE(a)",
                    "WHOLE(b)",
                    f"WHOLE(m[{row}])",
                    "FIRST_ROW(m)",
                    "FLAT(m)",
                ),
                *(f"ELEMENT(a, {self.index(4)})", f"CELL(m, {self.index(3)}, {self.index(4)})"),
                f"WHOLE(pieces[{self.pick(0, 1, 'x & 1')}].{self.pick('v', 'w')})",
                self.pick("ONE(s)", "ONE(pieces[1].s)", f"ELEMENT(pieces[0].v, {i})"),
            )
        p, q = self.pointer(depth - 1), self.pointer(depth - 1)
        return self.pick(
            *(p, p, p, f"{self.pick('PLUS', 'SWAPPED', 'ADDRESS')}({p}, {i})", f"RECAST({p})"),
            f"MINUS(PLUS({p}, 7), {self.pick(7, 7, 6, f'7 - {i}', f'7 + {i}')})",
            f"({self.condition(0)} ? {p} : {q})",
            f"either({self.condition(0)}, {p}, {q})",
            self.pick(f"(s, {p})", f"({{ POINTER inner = {p}; inner; }})"),
        )

    def place(self):
        # m[0][k] ends at the row's end, though a pointer made from m[0] does not.
        pointer = re.sub(r"^FIRST_ROW\(m\)$", r"PLUS(\g<0>, 0)", self.pointer(self.between(0, 2)))
        return self.pick(
            *(f"AT({pointer}, {self.index()})",) * 3,
            f"AT({self.pick(*self.holders)}, {self.index(3)})",
            f"GET({self.pointer(2)})",
            f"a[IN({self.index(5)}, 5)]",
            f"m[IN({self.index(3)}, 3)][IN({self.index(4)}, 4)]",
            f"pieces[IN({self.index(2)}, 2)].v[IN({self.index(3)}, 3)]",
        )

    def step(self):
        name = self.pick("BEFORE_UP", "BEFORE_UP", "AFTER_UP", "BEFORE_DOWN", "AFTER_DOWN")
        return f"{name}({self.pick(*self.holders)})"

    def read(self):
        self.mix(
            self.pick(
                *(self.place(),) * 5,
                f"{self.condition()} {self.pick('&&', '||')} {self.place()}",
                f"{self.condition()} ? {self.place()} : {self.place()}",
                f"GET({self.step()})",
                f"BYTE({self.pointer(1)}, {self.index(9)})",
                f"TABLE_AT({self.pick('STEPS', 'd->g')}, {self.index(4)}, {self.index(3)})",
                f"DOT(r, {self.index()}, t, {self.index(4)})",
            )
        )

    def write(self):
        self.line(
            self.pick(f"{self.place()} = h % 50;", f"{self.place()}++;", f"{self.place()} ^= 3;")
        )

    def repoint(self):
        name = self.pick(*self.holders)
        choices = [
            *(f"{name} = {self.pointer(2)};",) * 3,
            f"{self.step()};",
            f"{self.pick('ADVANCE', 'ADVANCE', 'RETREAT')}({name}, {self.index()});",
            f"h += GET({name} = {self.pointer(1)});",
        ]
        if self.has_pointers_in_memory:
            choices += [f"skip(&{name}, {self.index()});", "handle = &slots[y & 1];"]
        self.line(self.pick(*choices))

    def call(self):
        """Arguments cannot overrun, so no other line competes with the helper's."""
        p, i = self.pointer(1), self.index(3)
        choices = [f"h += fetch({p}, {i});", f"put({p}, h % 9);", f"h += total({p}, {i});"]
        choices += [f"h += peek((View){{0, {p}}}, {i});"] * self.has_pointers_in_memory
        self.line(self.pick(*choices))
