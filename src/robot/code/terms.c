#include "robot/code/terms.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

// A sum of numbers that is this much smaller than its parts is only their rounding.
static const double ROUNDING = 1e-14;

// A factor beyond this joins its value, which would otherwise drift towards the ends of a float.
static const double LARGEST_FACTOR = 1e4;

typedef enum { LINE_VALUE, LINE_STATEMENT, LINE_HEAD } LineKind;

// Line n defines the variable tn. Line 0 is a head, so 0 can stand for no operand.
typedef struct Line {
    LineKind kind;
    const char *text;
    size_t operands[2];
    bool is_needed;
    size_t slot;       // 1 + its place in `kept`, or 0
    size_t fetched_by; // the head of the last function that took it from there
} Line;

ShortText real_text(double value) {
    ShortText text;
    if (!isfinite(value))
        snprintf(text.chars, sizeof text.chars, "%s",
                 isnan(value) ? "NAN" : &"-INFINITY"[value > 0]);
    else if (value == rint(value) && fabs(value) < 1e15)
        snprintf(text.chars, sizeof text.chars, "%.1f", value);
    else
        snprintf(text.chars, sizeof text.chars, "%.17g", value);
    return text;
}

static size_t add_line(Listing *listing, Line line) {
    Error ignored;
    if (line.text && LIST_PUSH(listing->arena, &listing->lines, line, &ignored))
        return listing->lines.count - 1;
    listing->out_of_memory = true;
    return 0;
}

static void write_term(Text *text, Term term) {
    if (!term.listing)
        text_printf(text, "%s", real_text(term.factor).chars);
    else if (fabs(term.factor) == 1)
        text_printf(text, term.factor > 0 ? "t%zu" : "(-t%zu)", term.line);
    else
        text_printf(text, "(%s * t%zu)", real_text(term.factor).chars, term.line);
}

static Line line_of(Listing *listing, LineKind kind, Term a, Term b, const char *format,
                    va_list arguments) {
    Text pattern = {.arena = listing->arena}, text = {.arena = listing->arena};
    Error ignored;
    text_vprintf(&pattern, format, arguments);
    const char *rest = text_finish(&pattern, &ignored), *place;
    if (!rest)
        return (Line){0};
    for (Term next = a; (place = strchr(rest, '$')); rest = place + 1, next = b) {
        text_append(&text, rest, (size_t)(place - rest));
        write_term(&text, next);
    }
    text_printf(&text, "%s", rest);
    return (Line){kind, text_finish(&text, &ignored), .operands = {a.line, b.line}};
}

static Term value_of(Listing *listing, Line line) {
    const size_t *known = line.text ? table_find(&listing->known, line.text) : NULL;
    if (known)
        return (Term){1, listing, *known};
    size_t number = add_line(listing, line), *entry;
    Error ignored;
    if (number && NEW(listing->arena, entry, 1, &ignored) &&
        table_set(listing->arena, &listing->known, line.text, entry, &ignored))
        *entry = number;
    else
        listing->out_of_memory = true;
    return (Term){1, listing, number};
}

Term term_apply(Listing *listing, Term a, Term b, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Line line = line_of(listing, LINE_VALUE, a, b, format, arguments);
    va_end(arguments);
    return value_of(listing, line);
}

Term term_read(Listing *listing, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Line line = line_of(listing, LINE_VALUE, term_of(0), term_of(0), format, arguments);
    va_end(arguments);
    return value_of(listing, line);
}

void listing_add(Listing *listing, Term term, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_line(listing, line_of(listing, LINE_STATEMENT, term, term, format, arguments));
    va_end(arguments);
}

void term_store(Listing *listing, Term term, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Line target = line_of(listing, LINE_STATEMENT, term, term, format, arguments);
    va_end(arguments);
    if (target.text)
        listing_add(listing, term, "%s = $;", target.text);
    listing->out_of_memory |= !target.text;
}

void listing_open(Listing *listing, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t start =
        add_line(listing, line_of(listing, LINE_HEAD, term_of(0), term_of(0), format, arguments));
    va_end(arguments);
    listing->second_start = listing->second_start ? listing->second_start : start;
    listing->known = (NameTable){0};
}

// Arithmetic

Term term_scale(Term a, double factor) {
    a.factor *= factor;
    if (a.factor == 0)
        return term_of(0);
    double size = fabs(a.factor);
    if (fabs(size - 1) < ROUNDING)
        a.factor = copysign(1, a.factor);
    if (!a.listing || (size <= LARGEST_FACTOR && size >= 1 / LARGEST_FACTOR))
        return a;
    Term joined = term_apply(a.listing, (Term){size, a.listing, a.line}, term_of(0), "$");
    joined.factor = copysign(1, a.factor);
    return joined;
}

// One factor stays outside the sum, which is then a single fused multiply-add.
Term term_add(Term a, Term b) {
    if (term_is_zero(a) || term_is_zero(b))
        return term_is_zero(a) ? b : a;
    if (a.line == b.line) {
        double sum = a.factor + b.factor;
        a.factor = fabs(sum) < ROUNDING * fabs(a.factor) ? 0 : sum;
        return term_scale(a, 1);
    }
    if (a.line < b.line)
        return term_add(b, a);
    double first = fabs(a.factor), second = fabs(b.factor);
    double outside =
        copysign(!b.listing || first == 1 || second == 1 ? 1 : fmax(first, second), a.factor);
    a.factor /= outside;
    b.factor /= outside;
    Term sum = term_apply(a.listing, a, b, "$ + $");
    sum.factor = outside;
    return sum;
}

Term term_subtract(Term a, Term b) {
    return term_add(a, term_scale(b, -1));
}

Term term_multiply(Term a, Term b) {
    if (a.line < b.line)
        return term_multiply(b, a);
    if (!b.listing)
        return term_scale(a, b.factor);
    double factor = a.factor * b.factor;
    a.factor = b.factor = 1;
    return term_scale(term_apply(a.listing, a, b, "$ * $"), factor);
}

Term term_add_product(Term sum, Term a, Term b) {
    return term_add(sum, term_multiply(a, b));
}

// Printing

// Returns the length of `kept`.
static size_t mark_needed(Listing *listing) {
    Line *lines = listing->lines.items;
    size_t slots = 0;
    for (size_t n = listing->lines.count; n-- > 0;) {
        lines[n].is_needed |= lines[n].kind != LINE_VALUE;
        for (size_t k = 0; lines[n].is_needed && k < 2; k++) {
            size_t operand = lines[n].operands[k];
            lines[operand].is_needed = true;
            if (operand && operand < listing->second_start && n > listing->second_start &&
                !lines[operand].slot)
                lines[operand].slot = ++slots;
        }
    }
    return slots;
}

static void fetch_operands(Line *lines, const Line *line, size_t head, Source *source) {
    for (size_t k = 0; k < 2; k++) {
        Line *operand = &lines[line->operands[k]];
        if (operand->slot && operand->fetched_by != head)
            source_printf(source, "    const real t%zu = kept[%zu];\n", line->operands[k],
                          operand->slot - 1);
        operand->fetched_by = head;
    }
}

bool listing_print(Listing *listing, Source *source, Error *err) {
    if (listing->out_of_memory)
        return fail(err, "out of memory while writing the robot's code");
    Line *lines = listing->lines.items;
    source_printf(source, "#define SIMRUN_ROBOT_KEPT %zu\n", mark_needed(listing) + 1);
    for (size_t n = 0, head = 0; n < listing->lines.count; n++) {
        const Line *line = &lines[n];
        if (!line->is_needed)
            continue;
        head = line->kind == LINE_HEAD ? n : head;
        fetch_operands(lines, line, head, source);
        if (line->kind == LINE_HEAD)
            source_printf(source, "%sSIMRUN_INLINE %s {\n", n ? "}\n" : "", line->text);
        else if (line->kind == LINE_STATEMENT)
            source_printf(source, "    %s\n", line->text);
        else
            source_printf(source, "    const real t%zu = %s;\n", n, line->text);
        if (line->slot)
            source_printf(source, "    kept[%zu] = t%zu;\n", line->slot - 1, n);
    }
    source_printf(source, "}\n");
    return true;
}
