"""Random programs whose subscripts may overrun.

- Ranges moves integers through guards and loops, and uses them as subscripts.
- Cells keeps those integers in local structs and arrays.
- Pointers uses every form of pointer.

They use macros for subscripts and pointers. For simrun these are the plain operators, and for C
they test each access. Each statement has a line of its own, so the first overrun has one line
whatever the order in which a compiler evaluates operands.
"""

import re

from c_programs import WIDE, Writer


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


class Cells(Ranges):
    PRELUDE = (
        Ranges.PRELUDE
        + """
typedef struct { int n; short v[3]; struct { uchar k; } in[2]; } Bag;
void add(Bag *bag, int x) { bag->v[bag->n & 1] = x; bag->n += x > 0; }
void settle(Bag *bag, int x) { bag->n = 5; if (x > 1) return; bag->n = 1; }
void repeat(Bag *bag, int times) { for (int i = 0; i < 3; i++) if (i < times) bag->v[2]++; }
void again(Bag *bag) { top: if (++bag->n < 3) goto top; }
"""
    )
    SIMPLE = {**Ranges.SIMPLE, "change": 4}  # noqa: RUF012

    def declare(self):
        name = self.fresh("s")
        self.line(f"Bag {name}{self.pick(' = {0}', '')};")
        for part in ("n", "v[0]", "v[1]", "v[2]", "in[0].k", "in[1].k"):
            self.line(f"{name}.{part} = {self.number()};")
        parts = {"v[2]": "short", "in[x & 1].k": "uchar", "v[y & 1]": "short", "n": "int"}
        self.variables |= {f"{name}.{part}": kind for part, kind in parts.items()}

    def change(self):
        bags = [name[:-2] for name in self.variables if name.endswith(".n")]
        a, b, value = self.pick(*bags), self.pick(*bags), self.term(1)
        self.line(
            self.pick(
                *(f"{name}(&{a}, {value});" for name in ("add", "add", "settle", "repeat")),
                self.pick(f"again(&{a});", f"{a} = {b};", f"((uchar *)&{a})[4] = {value};"),
                f"({self.condition(0)} ? &{a} : &{b})->n = {self.number()};",
                f"{a}.n += {self.condition(0)};",
            )
        )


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
