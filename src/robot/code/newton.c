// The linear algebra of Newton's method, for this robot's pattern of zeros. The Hessian is the mass
// matrix, plus the stiffness of every constraint that pushes.
#include "robot/code/writer.h"

typedef struct {
    Writer *writer;
    Listing *listing;
    size_t n;
    size_t *slots; // [n][n], below and on the diagonal: 1 + the entry's place in `hessian`, or 0
    size_t slot_count;
    Term *matrix, *vector; // [n][n] and [n], as scratch
    Triple *columns;       // [n], likewise
} Algebra;

static bool limb_couples(const Writer *writer, Limb limb, size_t i, size_t j) {
    for (const Site *site = writer->sites.items + limb.first; site < writer->sites.items + limb.end;
         site++)
        if (dof_moves_site(writer, i, site) && dof_moves_site(writer, j, site))
            return true;
    return false;
}

static void find_pattern(Algebra *self) {
    const Writer *writer = self->writer;
    for (size_t i = 0; i < self->n; i++)
        for (size_t j = 0; j <= i; j++) {
            bool is_used = dof_moves_body(writer->robot, j, writer->robot->dofs.items[i].body);
            for (size_t k = 0; !is_used && k < writer->limbs.count; k++)
                is_used = limb_couples(writer, writer->limbs.items[k], i, j);
            self->slots[i * self->n + j] = is_used ? ++self->slot_count : 0;
        }
}

static Term limit_rate(const Algebra *self, const LimitRow *row, const char *array) {
    return triple_dot(row->direction, triple_read(self->listing, array, row->dof));
}

// What a change of the joints' accelerations does to the bodies and the limits.
static void write_project(const Algebra *self) {
    const Writer *writer = self->writer;
    const RobotModel *robot = writer->robot;
    listing_open(self->listing, "void simrun_robot_project(const real *kept, const real *step, "
                                "real (*motions)[6], simrun_limit *limits)");
    for (size_t body = 1; body < robot->bodies.count; body++) {
        Spatial motion = {0};
        for (size_t i = 0; i < self->n; i++)
            if (dof_moves_body(robot, i, body))
                motion =
                    spatial_add(motion, spatial_scale(writer->axes[i],
                                                      term_read(self->listing, "step[%zu]", i)));
        store_motion(writer, body, motion);
    }
    for (size_t i = 0; i < writer->limits.count; i++)
        term_store(self->listing, limit_rate(self, &writer->limits.items[i], "step"),
                   "limits[%zu].slope", i);
}

static void add_limit(Algebra *self, size_t number) {
    const LimitRow *row = &self->writer->limits.items[number];
    Term weight =
        term_read(self->listing, "limits[%zu].weight > 0 ? limits[%zu].weight : 0", number, number);
    Term push = term_multiply(weight, term_read(self->listing, "-limits[%zu].residual", number));
    bool is_scalar = term_is_zero(row->direction.at[1]);
    for (size_t i = 0; i < (is_scalar ? 1 : 3); i++) {
        Term *force = &self->vector[row->dof + i];
        Term *entries = &self->matrix[(row->dof + i) * self->n + row->dof];
        *force = term_add_product(*force, push, row->direction.at[i]);
        for (size_t j = 0; j <= i; j++)
            entries[j] = term_add_product(
                entries[j], weight,
                is_scalar ? term_of(1) : term_multiply(row->direction.at[i], row->direction.at[j]));
    }
}

// The Hessian and the force that is out of balance, so far without contacts.
static void write_begin(Algebra *self) {
    const Writer *writer = self->writer;
    size_t n = self->n;
    listing_open(self->listing, "void simrun_robot_begin(const real *kept, const real *qacc, "
                                "const simrun_limit *limits, real *hessian, real *force)");
    for (size_t i = 0; i < n; i++) {
        self->vector[i] = writer->forces[i];
        for (size_t j = 0; j < n; j++) {
            self->matrix[i * n + j] = writer->mass[i * n + j];
            Term entry = term_scale(writer->mass[j < i ? i * n + j : j * n + i], -1);
            self->vector[i] =
                term_add_product(self->vector[i], entry, term_read(self->listing, "qacc[%zu]", j));
        }
    }
    for (size_t i = 0; i < writer->limits.count; i++)
        add_limit(self, i);
    for (size_t i = 0; i < n * n; i++)
        if (self->slots[i])
            term_store(self->listing, self->matrix[i], "hessian[%zu]", self->slots[i] - 1);
    for (size_t i = 0; i < n; i++)
        term_store(self->listing, self->vector[i], "force[%zu]", i);
}

// 1 if the degree of freedom moves this side of the contact, else 0.
static Term moves_side(const Algebra *self, Limb limb, size_t dof, size_t side) {
    const Writer *writer = self->writer;
    size_t moved = 0, body = writer->robot->dofs.items[dof].body;
    for (size_t i = limb.first; i < limb.end; i++)
        moved +=
            dof_moves_body(writer->robot, dof, site_weld(writer, &writer->sites.items[i], side));
    if (moved == 0 || moved == limb.end - limb.first)
        return term_of(moved > 0);
    return term_read(self->listing, "(uint)(contact->welds[%zu] - %zu) <= %zuu ? 1.0 : 0.0", side,
                     body, writer->robot->bodies.items[body].last - body);
}

// How a unit of the degree of freedom parts the contact's two bodies.
static Triple parting(const Algebra *self, Limb limb, size_t dof) {
    const Writer *writer = self->writer;
    Triple origin = writer->bodies[writer->robot->dofs.items[dof].body].origin;
    Triple point = triple_read(self->listing, "contact->point", 0);
    point = triple_add(point, triple_subtract(writer->contact_origin, origin));
    Term side = moves_side(self, limb, dof, 1);
    side = term_subtract(side, moves_side(self, limb, dof, 0));
    return triple_scale(spatial_at(writer->axes[dof], point), side);
}

static void add_dot_to(Listing *listing, const char *array, size_t index, Triple a, Triple b) {
    Term before = term_read(listing, "%s[%zu]", array, index), after = triple_add_dot(before, a, b);
    if (after.line != before.line)
        term_store(listing, after, "%s[%zu]", array, index);
}

// Adds one contact. Without friction, only the part along its normal counts.
static void write_press(Algebra *self, size_t number) {
    const Writer *writer = self->writer;
    Listing *listing = self->listing;
    Limb limb = writer->limbs.items[number];
    bool rubs = false;
    for (size_t i = limb.first; i < limb.end; i++)
        rubs |= writer->sites.items[i].pair->friction[0] > 0;
    listing_open(listing,
                 "void simrun_robot_press_%zu(const real *kept, const simrun_contact *contact, "
                 "real *hessian, real *force)",
                 number);
    listing_add(listing, term_of(0), "const simrun_push load = simrun_push_of(contact);");
    Triple push = {{term_read(listing, "load.normal_force")}};
    Matrix stiffness = {{{{term_read(listing, "load.normal_stiffness")}}}};
    if (rubs) {
        push = triple_read(listing, "load.force", 0);
        for (size_t k = 0; k < 3; k++)
            stiffness.columns[k] = triple_read(listing, "load.stiffness", 3 * k);
    }
    for (size_t i = 0; i < self->n; i++) {
        if (!limb_couples(writer, limb, i, i))
            continue;
        Triple column = parting(self, limb, i);
        if (!rubs)
            column = (Triple){{triple_dot(column, triple_read(listing, "contact->frame[0]", 0))}};
        self->columns[i] = column;
        add_dot_to(listing, "force", i, column, push);
        Triple weighted = matrix_apply(&stiffness, column);
        for (size_t j = 0; j <= i; j++)
            if (limb_couples(writer, limb, i, j))
                add_dot_to(listing, "hessian", self->slots[i * self->n + j] - 1, weighted,
                           self->columns[j]);
    }
}

static void write_press_all(const Algebra *self) {
    listing_open(self->listing,
                 "void simrun_robot_press(const real *kept, const simrun_contact *contacts, "
                 "int count, real *hessian, real *force)");
    listing_add(self->listing, term_of(0), "int i = 0;");
    for (size_t i = 0; i < self->writer->limbs.count; i++)
        listing_add(self->listing, term_of(0),
                    "SIMRUN_STAYS_A_LOOP for (; i < count && contacts[i].site < %zu; i++) "
                    "simrun_robot_press_%zu(kept, &contacts[i], hessian, force);",
                    self->writer->limbs.items[i].end, i);
}

// Replaces `vector` by its solution with `matrix`, and returns the product of the two. Eliminating
// from the leaves inwards fills in nothing on a tree.
static Term solve(Algebra *self) {
    size_t n = self->n;
    Term *x = self->vector, product = term_of(0);
    for (size_t k = n; k-- > 0;) {
        Term *row = self->matrix + k * n;
        Term inverse = term_apply(self->listing, row[k], term_of(0), "1 / $");
        for (size_t i = k; i-- > 0;) {
            Term ratio = term_scale(term_multiply(row[i], inverse), -1);
            for (size_t j = 0; j <= i; j++)
                self->matrix[i * n + j] = term_add_product(self->matrix[i * n + j], ratio, row[j]);
            x[i] = term_add_product(x[i], ratio, x[k]);
            row[i] = ratio;
        }
        Term force = x[k];
        x[k] = term_multiply(force, inverse);
        product = term_add_product(product, force, x[k]);
    }
    for (size_t k = 0; k < n; k++)
        for (size_t i = 0; i < k; i++)
            x[k] = term_add_product(x[k], self->matrix[k * n + i], x[i]);
    return product;
}

static void write_solve(Algebra *self) {
    listing_open(self->listing,
                 "real simrun_robot_solve(const real *hessian, const real *force, real *step)");
    for (size_t i = 0; i < self->n * self->n; i++)
        self->matrix[i] = self->slots[i]
                              ? term_read(self->listing, "hessian[%zu]", self->slots[i] - 1)
                              : term_of(0);
    for (size_t i = 0; i < self->n; i++)
        self->vector[i] = term_read(self->listing, "force[%zu]", i);
    Term curvature = solve(self);
    for (size_t i = 0; i < self->n; i++)
        term_store(self->listing, self->vector[i], "step[%zu]", i);
    listing_add(self->listing, curvature, "return $;");
}

// Euler's step takes the damping B at its end: (M + h B) rate = M qacc. Solving for the difference
// of the two accelerations needs no product with M.
static void write_damp(Algebra *self) {
    const RobotModel *robot = self->writer->robot;
    double time = robot->options.damps_implicitly ? robot->options.timestep : 0;
    listing_open(self->listing,
                 "void simrun_robot_damp(const real *kept, const real *qacc, real *rate)");
    for (size_t i = 0; i < self->n * self->n; i++)
        self->matrix[i] = self->writer->mass[i];
    for (size_t i = 0; i < self->n; i++) {
        double damping = time * robot->dofs.items[i].damping;
        Term *diagonal = &self->matrix[i * self->n + i];
        *diagonal = term_add(*diagonal, term_of(damping));
        self->vector[i] = term_scale(term_read(self->listing, "qacc[%zu]", i), damping);
    }
    solve(self);
    for (size_t i = 0; i < self->n; i++)
        term_store(self->listing,
                   term_subtract(term_read(self->listing, "qacc[%zu]", i), self->vector[i]),
                   "rate[%zu]", i);
}

bool write_newton(Writer *writer, size_t *hessian_length, Error *err) {
    size_t n = writer->dof_count;
    Algebra self = {writer, writer->listing, .n = n};
    TRY(NEW(writer->arena, self.slots, n * n, err) && NEW(writer->arena, self.matrix, n * n, err) &&
        NEW(writer->arena, self.vector, n, err) && NEW(writer->arena, self.columns, n, err));
    find_pattern(&self);
    write_project(&self);
    write_begin(&self);
    for (size_t i = 0; i < writer->limbs.count; i++)
        write_press(&self, i);
    write_press_all(&self);
    write_solve(&self);
    write_damp(&self);
    *hessian_length = self.slot_count;
    return true;
}
