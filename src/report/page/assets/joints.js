// Where a jointed robot's geoms are, from its qpos. Quaternions are [w, x, y, z].

const [FREE, BALL, SLIDE] = [0, 1, 2];

const plus = (a, b, factor = 1) => a.map((value, k) => value + factor * b[k]);
const dot = (a, b) => sum(a.map((value, k) => value * b[k]));
const cross = ([a, b, c], [x, y, z]) => [b * z - c * y, c * x - a * z, a * y - b * x];
const unit = (a) => a.map((value) => value / Math.hypot(...a));

function turned([w, ...v], a) {
  return plus(a, cross(v, plus(cross(v, a), a, w)), 2);
}

function compose([a, ...u], [b, ...v]) {
  return [a * b - dot(u, v), ...plus(plus(cross(u, v), v, a), u, b)];
}

// A frame within another, from a position and a quaternion.
const within = (frame, numbers) => ({
  at: plus(frame.at, turned(frame.turn, numbers.slice(0, 3))),
  turn: compose(frame.turn, numbers.slice(3, 7)),
});

function followJoint(frame, [type, , first, rest, ...vectors], qpos) {
  const offset = vectors.slice(0, 3), axis = vectors.slice(3), travel = qpos[first] - rest;
  if (type === FREE) {
    return { at: qpos.slice(first, first + 3), turn: unit(qpos.slice(first + 3, first + 7)) };
  }
  if (type === SLIDE) return { ...frame, at: plus(frame.at, turned(frame.turn, axis), travel) };
  const own = type === BALL
    ? unit(qpos.slice(first, first + 4))
    : [Math.cos(travel / 2), ...plus([0, 0, 0], axis, Math.sin(travel / 2))];
  const turn = compose(frame.turn, own);
  return { at: plus(plus(frame.at, turned(frame.turn, offset)), turned(turn, offset), -1), turn };
}

function placeGeoms({ bodies, joints, geoms }, qpos) {
  const world = { at: [0, 0, 0], turn: [1, 0, 0, 0], moves: false }, frames = [];
  bodies.forEach(([parent, ...place], body) => {
    const above = frames[parent] ?? world, own = joints.filter((joint) => joint[1] === body);
    const frame = own.reduce((now, joint) => followJoint(now, joint, qpos), within(above, place));
    frames.push({ ...frame, moves: above.moves || own.length > 0 });
  });
  return geoms.map(([type, body, ...rest]) => ({
    ...within(frames[body] ?? world, rest),
    type,
    moves: frames[body]?.moves,
    size: rest.slice(7, 10),
    colour: rest.slice(10),
  }));
}
