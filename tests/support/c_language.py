"""Random programs that use as much of C as they can, and stay within their arrays."""

from dataclasses import dataclass

from c_programs import Writer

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
