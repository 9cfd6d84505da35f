// Runs a scene of bodies.py in Box2D, and prints every body's state after each step.
#include <box2d/box2d.h>

#include <cstdio>
#include <iostream>
#include <vector>

enum {
    X,
    Y,
    HEADING,
    VX,
    VY,
    SPIN,
    LENGTH,
    WIDTH,
    RADIUS,
    MASS,
    RESTITUTION,
    FRICTION,
    FORCE_X,
    FORCE_Y,
    TORQUE,
    GRIP,
    SPIN_GRIP,
    DRIVE_X,
    DRIVE_Y,
    COLUMNS
};

struct Row {
    float at[COLUMNS];
    b2Body *body;
};

static void add_shape(const float *at, b2Body *body) {
    b2CircleShape disc;
    b2PolygonShape box;
    b2EdgeShape wall;
    b2FixtureDef fixture;
    if (at[LENGTH] == 0) {
        disc.m_radius = at[RADIUS];
        fixture.shape = &disc;
    } else if (at[WIDTH] == 0) {
        wall.SetTwoSided({-at[LENGTH] / 2, 0}, {at[LENGTH] / 2, 0});
        fixture.shape = &wall;
    } else {
        box.SetAsBox(at[LENGTH] / 2, at[WIDTH] / 2);
        fixture.shape = &box;
    }
    b2MassData unit;
    fixture.shape->ComputeMass(&unit, 1);
    fixture.density = at[MASS] > 0 ? at[MASS] / unit.mass : 0;
    fixture.friction = at[FRICTION];
    fixture.restitution = at[RESTITUTION];
    fixture.restitutionThreshold = 0.1f;
    body->CreateFixture(&fixture);
}

// The floor is a body that moves with the wheels, held by a friction joint.
static void add_floor(b2World &world, const float *at, b2Body *body) {
    b2BodyDef wheels;
    wheels.type = b2_kinematicBody;
    wheels.linearVelocity = {at[DRIVE_X], at[DRIVE_Y]};
    b2FrictionJointDef joint;
    joint.bodyA = world.CreateBody(&wheels);
    joint.bodyB = body;
    joint.maxForce = at[GRIP];
    joint.maxTorque = at[SPIN_GRIP];
    world.CreateJoint(&joint);
}

static b2Body *add_body(b2World &world, const float *at) {
    b2BodyDef definition;
    definition.type = at[MASS] > 0 ? b2_dynamicBody : b2_staticBody;
    definition.position = {at[X], at[Y]};
    definition.angle = at[HEADING];
    definition.linearVelocity = {at[VX], at[VY]};
    definition.angularVelocity = at[SPIN];
    definition.allowSleep = false;
    b2Body *body = world.CreateBody(&definition);
    add_shape(at, body);
    if (at[GRIP] > 0 || at[SPIN_GRIP] > 0)
        add_floor(world, at, body);
    return body;
}

int main() {
    int count, steps;
    float dt;
    b2Vec2 gravity;
    if (!(std::cin >> count >> steps >> dt >> gravity.x >> gravity.y))
        return 1;
    b2World world(gravity);
    std::vector<Row> rows(count);
    for (Row &row : rows) {
        for (float &number : row.at)
            if (!(std::cin >> number))
                return 1;
        row.body = add_body(world, row.at);
    }
    for (int step = 0; step < steps; step++) {
        for (Row &row : rows) {
            row.body->ApplyForceToCenter({row.at[FORCE_X], row.at[FORCE_Y]}, true);
            row.body->ApplyTorque(row.at[TORQUE], true);
        }
        world.Step(dt, 8, 3); // the iterations that its manual suggests
        for (const Row &row : rows) {
            const b2Body *body = row.body;
            std::printf("%g %g %g %g %g %g\n", body->GetPosition().x, body->GetPosition().y,
                        body->GetAngle(), body->GetLinearVelocity().x, body->GetLinearVelocity().y,
                        body->GetAngularVelocity());
        }
    }
}
