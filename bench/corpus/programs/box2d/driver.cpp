// Drops balls and a chain on a pyramid of boxes.
#include "bench.h"
#include "box2d/box2d.h"

static b2Body *add(b2World &world, const b2Shape &shape, float x, float y) {
    b2BodyDef body;
    body.type = b2_dynamicBody;
    body.position.Set(x, y);
    b2Body *added = world.CreateBody(&body);
    added->CreateFixture(&shape, 1);
    return added;
}

int main(int argc, char **argv) {
    b2World world({0, -10});
    world.SetAllowSleeping(false);
    b2BodyDef fixed;
    b2Body *ground = world.CreateBody(&fixed), *previous = ground;
    b2Vec2 corners[] = {{-20, 0}, {-20, 80}, {20, 80}, {20, 0}};
    b2ChainShape walls;
    walls.CreateLoop(corners, 4);
    ground->CreateFixture(&walls, 0);

    b2PolygonShape box;
    box.SetAsBox(0.5f, 0.5f);
    for (int row = 0; row < 22; row++)
        for (int i = row; i < 22; i++) add(world, box, -12 + 1.1f * i - 0.55f * row, 0.6f + 1.1f * row);
    b2CircleShape ball;
    ball.m_radius = 0.4f;
    for (int i = 0; i < 200; i++) add(world, ball, 15 * rnd_unit(), 40 + 0.15f * i)->SetBullet(i % 20 == 0);
    for (int i = 0; i < 18; i++) {
        b2Body *link = add(world, box, i + 0.5f, 32);
        b2RevoluteJointDef hinge;
        hinge.Initialize(previous, link, b2Vec2(i, 32));
        world.CreateJoint(&hinge);
        previous = link;
    }

    for (int step = scale_of(argc, argv); step--;) world.Step(1.0f / 60, 8, 3);
    uint64_t h = 0;
    for (b2Body *body = world.GetBodyList(); body; body = body->GetNext())
        h = mix_bytes(h, &body->GetTransform(), sizeof(b2Transform));
    report("bodies", h);
}
