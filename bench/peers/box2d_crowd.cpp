// The crowd of bench/models/crowd.cl at its wall, in Box2D, with a thread for each world.
// box2d_crowd WORLDS ROBOTS STEPS prints the seconds, and how many robots passed the wall.
#include <box2d/box2d.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <random>
#include <string>
#include <thread>
#include <vector>

static const float DT = 0.05f, RADIUS = 0.1f, TRACTION = 2, SPEED = 0.6f;

static b2Body *add_body(b2World &world, const b2Shape &shape, b2BodyType type, b2Vec2 place) {
    b2BodyDef definition;
    definition.type = type;
    definition.position = place;
    definition.fixedRotation = true;
    b2Body *body = world.CreateBody(&definition);
    body->CreateFixture(&shape, 1 / (b2_pi * RADIUS * RADIUS))->SetFriction(0);
    return body;
}

// A kick before each step costs Box2D less than a friction joint would.
static void drive(b2Body *robot) {
    b2Vec2 way = b2Vec2(1, 0) - robot->GetPosition();
    way.Normalize();
    b2Vec2 change = SPEED * way - robot->GetLinearVelocity();
    float wanted = change.Normalize();
    robot->SetLinearVelocity(robot->GetLinearVelocity() + b2Min(wanted, TRACTION * DT) * change);
}

static int run_world(int seed, int count, int steps) {
    b2World world({0, 0});
    world.SetContinuousPhysics(false); // no robot is fast enough to need it
    b2EdgeShape wall;
    wall.SetTwoSided({0, -20}, {0, 20});
    add_body(world, wall, b2_staticBody, {0, 0});
    b2CircleShape disc;
    disc.m_radius = RADIUS;
    std::mt19937 random(seed);
    std::uniform_real_distribution<float> jitter(-0.02f, 0.02f);
    std::vector<b2Body *> robots;
    for (int i = 0; i < count; i++) {
        b2Vec2 place(-0.3f - 0.25f * (i / 10), 0.25f * (i % 10 - 4.5f) + jitter(random));
        robots.push_back(add_body(world, disc, b2_dynamicBody, place));
    }
    for (int step = 0; step < steps; step++) {
        for (b2Body *robot : robots)
            drive(robot);
        world.Step(DT, 8, 3);
    }
    int escaped = 0;
    for (const b2Body *robot : robots)
        escaped += robot->GetPosition().x >= 0;
    return escaped;
}

int main(int count, char **arguments) {
    if (count != 4)
        return 2;
    int worlds = std::stoi(arguments[1]), robots = std::stoi(arguments[2]);
    int steps = std::stoi(arguments[3]);
    run_world(0, 10, 20); // Box2D fills a global table at its first contact
    std::atomic<int> escaped(0);
    std::vector<std::thread> threads;
    auto start = std::chrono::steady_clock::now();
    for (int seed = 0; seed < worlds; seed++)
        threads.emplace_back([&, seed] { escaped += run_world(seed, robots, steps); });
    for (std::thread &thread : threads)
        thread.join();
    std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    std::printf("%g %d\n", seconds.count(), escaped.load());
}
