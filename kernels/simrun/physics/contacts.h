// Impulse contacts between rigid bodies, for `interact`: each body works out its own response from
// a world that nobody is changing. The two bodies of a contact do the same arithmetic, the lower
// number first, so their impulses are equal and opposite, and act at one point.
//
// Impulses that were each right alone could add energy together. So a body lends each of its n
// closing contacts 1 / n of its mass (Tonge, Benevolenski and Voroshilov, 2012): its new velocity
// is the mean of n that gain no energy, and energy is convex. As that loses some, perfectly elastic
// contacts take turns instead: one acts only when it is the first such contact of both bodies.
#ifndef SIMRUN_CONTACTS_H
#define SIMRUN_CONTACTS_H

#include <simrun/physics/overlaps.h>

typedef struct {
    Shape shape;
    real2 velocity;   // m/s
    real spin;        // rad/s
    real mass;        // kg; 0 for a body that nothing moves
    real inertia;     // kg m^2; 0 for mass spread evenly, INFINITY for a body that nothing turns
    real restitution; // 0 to 1; a contact has the larger of its two
    real friction;    // Coulomb's coefficient; a contact has the geometric mean of its two
} Body;

// What a body's contacts add to its state.
typedef struct {
    real2 velocity; // m/s
    real spin;      // rad/s
    real2 shift;    // m: takes back half of each overlap, keeping the centre of mass
    int contacts;   // how many bodies it touches
} Response;

// What the other side of a contact has to know about a body's closing contacts.
typedef struct {
    int inelastic;     // how many
    int first_elastic; // the other body's number, or -1
} simrun_contact_load;

// A contact as one of its bodies sees it.
typedef struct {
    Contact contact;
    real2 velocity; // of this body's surface past the other's
    real restitution;
    int self, other;
} simrun_touch;

// How readily a body yields to an impulse at the end of `arm`.
typedef struct {
    real linear, angular; // 1 / kg and 1 / (kg m^2)
    real2 arm;
} simrun_mobility;

SIMRUN_INLINE real2 simrun_velocity_at(Body body, real2 point) {
    return body.velocity + body.spin * perpendicular(point - body.shape.centre);
}

SIMRUN_INLINE simrun_touch simrun_touch_of(Body a, int self, Body b, int other) {
    simrun_touch touch = {.contact.gap = INFINITY, .self = self, .other = other};
    Shape first = self < other ? a.shape : b.shape, second = self < other ? b.shape : a.shape;
    if (self == other || !shapes_overlap(first, second))
        return touch;
    Contact contact = find_contact(first, second);
    touch.contact = self < other ? contact : simrun_reverse_contact(contact);
    touch.velocity = simrun_velocity_at(a, contact.point) - simrun_velocity_at(b, contact.point);
    touch.restitution = simrun_greater(a.restitution, b.restitution);
    return touch;
}

SIMRUN_INLINE bool simrun_is_closing(simrun_touch touch) {
    return touch.contact.gap <= 0 && simrun_dot_2d(touch.velocity, touch.contact.normal) < 0;
}

SIMRUN_INLINE void simrun_add_load(simrun_contact_load *load, simrun_touch touch) {
    if (!simrun_is_closing(touch))
        return;
    if (touch.restitution < 1)
        load->inelastic++;
    else if (load->first_elastic < 0)
        load->first_elastic = touch.other;
}

SIMRUN_INLINE real simrun_inverse_mass(Body body) {
    return body.mass > 0 ? 1 / body.mass : 0;
}

SIMRUN_INLINE simrun_mobility simrun_mobility_at(Body body, real2 point) {
    real inertia = body.inertia > 0 ? body.inertia : moment_of_inertia(body.shape, body.mass);
    real angular = body.mass > 0 && inertia > 0 ? 1 / inertia : 0;
    return (simrun_mobility){simrun_inverse_mass(body), angular, point - body.shape.centre};
}

// The velocity that a unit impulse along `direction` gives to the point of contact, when the body
// is shared among its closing contacts.
SIMRUN_INLINE real2 simrun_yield(simrun_mobility body, simrun_contact_load load, real2 direction) {
    real shares = simrun_greater(load.inelastic + (load.first_elastic >= 0), 1);
    real spin = body.angular * cross_2d(body.arm, direction);
    return shares * (body.linear * direction + spin * perpendicular(body.arm));
}

// In N s, on a: Newton's bounce along the normal, then Coulomb's friction against the slip that
// remains. In that order, neither can add energy.
SIMRUN_INLINE real2 simrun_impulse(simrun_touch touch, real friction, simrun_mobility a,
                                   simrun_contact_load of_a, simrun_mobility b,
                                   simrun_contact_load of_b) {
    real2 normal = touch.contact.normal, tangent = perpendicular(normal);
    real2 by_push = simrun_yield(a, of_a, normal) + simrun_yield(b, of_b, normal);
    real2 by_rub = simrun_yield(a, of_a, tangent) + simrun_yield(b, of_b, tangent);
    real closing = -simrun_dot_2d(touch.velocity, normal);
    real push = (1 + touch.restitution) * closing / simrun_dot_2d(by_push, normal);
    real slip = simrun_dot_2d(touch.velocity + push * by_push, tangent);
    real rub = simrun_limited(-slip / simrun_dot_2d(by_rub, tangent), friction * push);
    return push * normal + rub * tangent;
}

SIMRUN_INLINE void simrun_respond(Response *response, simrun_touch touch, Body a,
                                  simrun_contact_load of_a, Body b, simrun_contact_load of_b) {
    Contact contact = touch.contact;
    simrun_mobility self = simrun_mobility_at(a, contact.point);
    simrun_mobility other = simrun_mobility_at(b, contact.point);
    response->contacts++;
    if (self.linear == 0)
        return;
    real share = self.linear / (self.linear + other.linear);
    response->shift -= 0.5 * share * contact.gap * contact.normal;
    bool has_turn = of_a.first_elastic == touch.other &&
                    (of_b.first_elastic == touch.self || other.linear == 0);
    if (!simrun_is_closing(touch) || (touch.restitution >= 1 && !has_turn))
        return;
    real2 impulse = simrun_impulse(touch, sqrt(a.friction * b.friction), self, of_a, other, of_b);
    response->velocity += self.linear * impulse;
    response->spin += self.angular * cross_2d(self.arm, impulse);
}

// A body that nothing moves needs no sharing.
#define SIMRUN_CONTACT_LOAD(body, number, body_of, world)                                       \
    ({                                                                                          \
        simrun_contact_load simrun_sum = {0, -1};                                               \
        for (int simrun_k = 0; simrun_k < simrun_count && body.mass > 0; simrun_k++)            \
            simrun_add_load(&simrun_sum,                                                        \
                            simrun_touch_of(body, number, body_of(world, simrun_k), simrun_k)); \
        simrun_sum;                                                                             \
    })

// The Response of body number `self` to all that it touches. The model's `body_of(world, i)` gives
// bodies 0 to count - 1.
SIMRUN_SIGNATURE(Response resolve_contacts(int self, int count,
                                           Body body_of(const void *world, int i),
                                           const void *world));
#define resolve_contacts(self, count, body_of, world)                                              \
    ({                                                                                             \
        int simrun_i = self, simrun_count = count;                                                 \
        Body simrun_a = body_of(world, simrun_i);                                                  \
        simrun_contact_load simrun_of_a = SIMRUN_CONTACT_LOAD(simrun_a, simrun_i, body_of, world); \
        Response simrun_response = {.contacts = 0};                                                \
        for (int simrun_j = 0; simrun_j < simrun_count; simrun_j++) {                              \
            Body simrun_b = body_of(world, simrun_j);                                              \
            simrun_touch simrun_pair = simrun_touch_of(simrun_a, simrun_i, simrun_b, simrun_j);    \
            if (simrun_pair.contact.gap <= 0)                                                      \
                simrun_respond(&simrun_response, simrun_pair, simrun_a, simrun_of_a, simrun_b,     \
                               SIMRUN_CONTACT_LOAD(simrun_b, simrun_j, body_of, world));           \
        }                                                                                          \
        simrun_response;                                                                           \
    })

#endif
