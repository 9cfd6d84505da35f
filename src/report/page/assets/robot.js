// Draws jointed robots in perspective, from a camera that follows the first. Far parts come first.

const [PLANE, SPHERE, CAPSULE, BOX, CYLINDER, ELLIPSOID] = [0, 1, 2, 3, 4, 5];
const SUN = unit([0.3, -0.4, 1]), FOCAL_LENGTH = 1.9, TILES_EACH_WAY = 14, FOLLOWED_FRAMES = 8;

const tint = ([red, green, blue], light) =>
  `rgb(${[red, green, blue].map((part) => Math.round(255 * part * light))})`;

// A solid as rings of points about its z axis, between which its faces lie.
function ringsOf({ type, size: [a, b, c] }) {
  const ring = (x, y, z) =>
    Array.from({ length: 12 }, (_, k) => [x * Math.cos(k * Math.PI / 6), y * Math.sin(k * Math.PI / 6), z]);
  if (type === BOX) return [-c, c].map((z) => [[a, b, z], [-a, b, z], [-a, -b, z], [a, -b, z]]);
  if (type === CYLINDER) return [ring(a, a, -b), ring(a, a, b)];
  return [-1.3, -0.8, -0.3, 0.3, 0.8, 1.3].map((t) => ring(a * Math.cos(t), b * Math.cos(t), c * Math.sin(t)));
}

// Rods are {ends, radius}, and faces {corners}, which run anticlockwise as seen from outside.
function partsOf(geom) {
  const { type, size, colour } = geom, place = (point) => plus(geom.at, turned(geom.turn, point));
  if (type === SPHERE || type === CAPSULE) {
    const half = type === CAPSULE ? size[1] : 0;
    return [{ ends: [place([0, 0, -half]), place([0, 0, half])], radius: size[0], colour }];
  }
  if (type < BOX || type > ELLIPSOID) return [];
  const rings = ringsOf(geom).map((ring) => ring.map(place));
  const sides = rings.slice(1).flatMap((upper, i) =>
    upper.map((_, k) => [rings[i].at(k - 1), rings[i][k], upper[k], upper.at(k - 1)]),
  );
  return [[...rings[0]].reverse(), rings.at(-1), ...sides].map((corners) => ({ corners, colour }));
}

// `project` gives a point's x and y in pixels, and the pixels in a metre there.
function cameraAt(target, { bearing, elevation, distance }, width, height) {
  const right = [Math.cos(bearing), Math.sin(bearing), 0];
  const back = plus([0, 0, Math.sin(elevation)], [right[1], -right[0], 0], Math.cos(elevation));
  const up = cross(back, right), eye = plus(target, back, distance);
  const depth = (point) => dot(plus(eye, point, -1), back);
  const project = (point) => {
    const from = plus(point, eye, -1), zoom = (FOCAL_LENGTH * height) / depth(point);
    return [width / 2 + zoom * dot(from, right), height / 2 - zoom * dot(from, up), zoom];
  };
  return { eye, depth, project, sees: (points) => points.every((point) => depth(point) > distance / 50) };
}

function tracePolygon(context, camera, corners) {
  context.beginPath();
  for (const corner of corners) context.lineTo(...camera.project(corner).slice(0, 2));
  context.closePath();
}

// The outline of two circles and their common tangents.
function traceRod(context, camera, ends, radius, lift = 0) {
  const [[x0, y0, zoom0], [x1, y1, zoom1]] = ends.map(camera.project);
  const along = Math.atan2(y1 - y0, x1 - x0), length = Math.hypot(x1 - x0, y1 - y0);
  const open = Math.acos(Math.max(-1, Math.min(1, (radius * (zoom0 - zoom1)) / (length || 1))));
  context.beginPath();
  context.arc(x0, y0 - lift * zoom0, radius * zoom0, along + open, along - open + 2 * Math.PI);
  context.arc(x1, y1 - lift * zoom1, radius * zoom1, along - open, along + open);
  context.closePath();
}

function drawPart(context, camera, { ends, radius, corners, colour }) {
  if (ends) {
    for (const [share, light] of [[1, 0.7], [0.8, 0.85], [0.5, 1]]) {
      traceRod(context, camera, ends, share * radius, 0.5 * (1 - share) * radius);
      context.fillStyle = tint(colour, light);
      context.fill();
    }
    return;
  }
  const normal = unit(cross(plus(corners[1], corners[0], -1), plus(corners[2], corners[1], -1)));
  if (dot(normal, plus(camera.eye, corners[0], -1)) <= 0) return;
  tracePolygon(context, camera, corners);
  context.fillStyle = context.strokeStyle = tint(colour, 0.8 + 0.2 * dot(normal, SUN));
  context.fill();
  context.stroke();
}

// Tiles around the target, which fade with distance, and the shadows of the parts.
function drawFloor(context, camera, plane, target, tile, parts) {
  const [x, y, normal] = [[1, 0, 0], [0, 1, 0], [0, 0, 1]].map((axis) => turned(plane.turn, axis));
  const [u, v] = [x, y].map((axis) => dot(plus(target, plane.at, -1), axis) / tile);
  const offsets = Array.from({ length: 2 * TILES_EACH_WAY + 1 }, (_, k) => k - TILES_EACH_WAY);
  for (const i of offsets.map((k) => k + Math.round(u))) {
    for (const j of offsets.map((k) => k + Math.round(v))) {
      const corners = [[i, j], [i + 1, j], [i + 1, j + 1], [i, j + 1]]
        .map(([a, b]) => plus(plus(plane.at, x, a * tile), y, b * tile));
      if (!camera.sees(corners)) continue;
      tracePolygon(context, camera, corners);
      context.globalAlpha = Math.max(0, 1 - Math.hypot(i + 0.5 - u, j + 0.5 - v) / TILES_EACH_WAY);
      context.fillStyle = (i + j) & 1 ? "#c9ced6" : "#e2e5ea";
      context.fill();
    }
  }
  Object.assign(context, { globalAlpha: 1, fillStyle: "#a3a9b3" });
  const flatten = (point) => plus(point, normal, -dot(plus(point, plane.at, -1), normal));
  for (const { ends, radius, corners } of parts) {
    const points = (ends ?? corners).map(flatten);
    if (!camera.sees(points)) continue;
    tracePolygon(context, camera, ends ? roundedAround(points, radius, x, y) : points);
    context.fill();
  }
}

// The outline, in the plane of x and y, of all that is within the radius of a segment.
function roundedAround([from, to], radius, x, y) {
  const along = plus(to, from, -1), start = Math.atan2(dot(along, y), dot(along, x)) - Math.PI / 2;
  return Array.from({ length: 14 }, (_, k) => {
    const angle = start + ((k < 7 ? k : k - 1) * Math.PI) / 6;
    return plus(plus(k < 7 ? to : from, x, radius * Math.cos(angle)), y, radius * Math.sin(angle));
  });
}

const middleOf = (points) => [0, 1, 2].map((k) => sum(points.map((point) => point[k])) / points.length);

function robotPicture(robot, trial, clock) {
  const poses = split(decode(trial.poses), trial.steps.length);
  const robotsIn = (pose) => split(pose, pose.length / robot.nq).map((qpos) => placeGeoms(robot, qpos));
  const moving = (geoms) => geoms.filter((geom) => geom.moves);
  const middles = poses.map((pose) =>
    middleOf(moving(placeGeoms(robot, pose)).map((geom) => geom.at)),
  );
  const reaches = moving(placeGeoms(robot, poses[0]))
    .map((geom) => Math.hypot(...plus(geom.at, middles[0], -1)) + Math.hypot(...geom.size));
  const reach = Math.max(...reaches) || 1, height = 420;
  const view = { bearing: 0.45, elevation: 0.3, distance: 6 * reach };

  const picture = surface("The robot", height, (context, width) => {
    context.fillStyle = "#f5f6f8";
    context.fillRect(0, 0, width, height);
    const nearby = middles.slice(Math.max(clock.frame - FOLLOWED_FRAMES, 0), clock.frame + FOLLOWED_FRAMES + 1);
    const target = middleOf(nearby.filter((point) => point.every(Number.isFinite)));
    const camera = cameraAt(target, view, width, height), [first, ...others] = robotsIn(poses[clock.frame]);
    const geoms = [...first, ...moving(others.flat())].filter((geom) => geom.colour[3] > 0);
    const floor = geoms.find((geom) => geom.type === PLANE), tile = 2 ** Math.round(Math.log2(reach));
    if (floor) drawFloor(context, camera, floor, target, tile, moving(geoms).flatMap(partsOf));
    const pointsOf = (part) => part.ends ?? part.corners;
    const depthOf = (part) => camera.depth(middleOf(pointsOf(part)));
    const parts = geoms.flatMap(partsOf).filter((part) => camera.sees(pointsOf(part)));
    for (const part of parts.sort((a, b) => depthOf(b) - depthOf(a))) drawPart(context, camera, part);
    context.fillStyle = GREY;
    const place = target.every(Number.isFinite) ? `At ${target.map((at) => at.toFixed(1)).join(", ")} m. ` : "";
    context.fillText(place + (floor ? `A tile is ${tile} m. ` : "") + "Drag to turn.", 12, height - 12);
  });
  picture.id = "robot";
  picture.addEventListener("pointermove", ({ buttons, movementX, movementY }) => {
    if (!buttons) return;
    view.bearing -= movementX / 150;
    view.elevation = Math.min(Math.max(view.elevation + movementY / 150, 0.02), 1.55);
    picture.repaint();
  });
  return picture;
}
