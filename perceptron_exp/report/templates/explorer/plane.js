// The points and the line, in a square of SIZE units that shows the data from `low` to `high`.

const SIZE = 400, MIDDLE = [SIZE / 2, SIZE / 2], EDGE = 12, ARROW = 55;
const DIRECTIONS = ["right", "lower right", "bottom", "lower left", "left", "upper left", "top", "upper right"];

// Dragged numbers stay short decimals, so that the command trains exactly.
const tidy = (value, scale) => Number(value.toFixed(Math.min(100, Math.max(0, 2 - Math.floor(Math.log10(scale))))));
const inside = (spot, edge = EDGE) => spot.map((part) => Math.max(edge, Math.min(SIZE - edge, part)));

class View {
  constructor({ low, high }) {
    Object.assign(this, { low, high, span: plus(high, low, -1) });
  }

  toScreen([x1, x2]) {
    return [((x1 - this.low[0]) / this.span[0]) * SIZE, ((this.high[1] - x2) / this.span[1]) * SIZE];
  }

  toData([across, down]) {
    return [this.low[0] + (across / SIZE) * this.span[0], this.high[1] - (down / SIZE) * this.span[1]];
  }

  pointAt(spot) {
    return this.toData(inside(spot)).map((value, j) => tidy(value, this.span[j]));
  }

  // On screen: its normal of length 1, how steeply the net rises, and its spot nearest to `near`. Null if w = 0.
  lineOf([w1, w2, theta], near = MIDDLE) {
    const rise = [(w1 * this.span[0]) / SIZE, (-w2 * this.span[1]) / SIZE], slope = Math.hypot(...rise);
    if (!slope) return null;
    const normal = rise.map((part) => part / slope), distance = (dot([w1, w2], this.toData(near)) - theta) / slope;
    const foot = plus(near, normal, -distance), cornerDistance = (Math.abs(normal[0]) + Math.abs(normal[1])) * SIZE / 2;
    return { normal, slope, foot, isInView: Math.abs(dot(plus(foot, MIDDLE, -1), normal)) < cornerDistance };
  }

  // The weights of the line through a spot. It cannot leave the view.
  weightsThrough(spot, w, slope) {
    return [...w, tidy(dot(w, this.toData(inside(spot))), slope * SIZE)];
  }

  wFacing(angle, slope) {
    return [Math.cos(angle), -Math.sin(angle)].map((part, j) => tidy((part * slope * SIZE) / this.span[j], (slope * SIZE) / this.span[j]));
  }

  // The least view of the same shape that holds this one and that spot.
  including(spot) {
    const least = spot.map((part) => Math.min(0, part)), most = spot.map((part) => Math.max(SIZE, part));
    const half = 0.62 * Math.max(...plus(most, least, -1)), centre = plus(least, most).map((part) => part / 2);
    return new View({ low: this.toData(plus(centre, [-half, half])), high: this.toData(plus(centre, [half, -half])) });
  }
}

function drawAxes(view) {
  $("axes").replaceChildren();
  view.span.forEach((span, j) => {
    const power = 10 ** Math.floor(Math.log10(span / 3));
    const gap = power * [5, 2, 1].find((times) => span / (power * times) >= 2.9);
    for (let k = 0; k < 9; k++) {
      const value = (Math.ceil(view.low[j] / gap) + k) * gap, at = view.toScreen([value, value])[j];
      if (at < 25 || at > SIZE - 35) continue;
      const line = make("line", j ? ends([0, at], [SIZE, at]) : ends([at, 0], [at, SIZE]));
      $("axes").append(line, make("text", j ? { x: 4, y: at - 3 } : { x: at + 3, y: SIZE - 5 }, shown(value)));
    }
  });
}

// Where there is no line in view, all of it is `answer`'s side.
function drawLine(line, answer) {
  $("boundary").style.display = line?.isInView ? "" : "none";
  $("pointer").replaceChildren();
  if (!line?.isInView) {
    set($(`side${Number(answer)}`), { points: [0, 0, SIZE, 0, SIZE, SIZE, 0, SIZE] });
    set($(`side${1 - answer}`), { points: "" });
    if (line) {
      const way = plus(line.foot, MIDDLE, -1), reach = (SIZE / 2 - 4) / Math.max(...way.map(Math.abs));
      $("pointer").append(arrow(plus(MIDDLE, way, 0.85 * reach), plus(MIDDLE, way, reach), "before"));
    }
    return;
  }
  const { normal, foot } = line, along = [-normal[1], normal[0]], far = 3 * SIZE;
  const [a, b] = [plus(foot, along, far), plus(foot, along, -far)], tip = plus(foot, normal, ARROW);
  [-far, far].forEach((depth, side) => set($(`side${side}`), { points: [a, b, plus(b, normal, depth), plus(a, normal, depth)] }));
  set($("line"), ends(a, b));
  set($("grip"), ends(a, b));
  set($("turn"), { cx: tip[0], cy: tip[1] });
  $("normal").replaceChildren(arrow(foot, tip, "after"));
}

function whereabouts(view, line, className) {
  if (!line) return `w = 0, so there is no line: every point is called ${className}.`;
  if (line.isInView) return "";
  const [across, down] = plus(line.foot, MIDDLE, -1), eighth = Math.round((4 * Math.atan2(down, across)) / Math.PI);
  return `The line is out of view, past the ${DIRECTIONS.at(eighth)}. It goes through ${pair(view.toData(line.foot), 3)}.`;
}

const radiusAmong = (points) => (points.length <= 30 ? 7 : 3.5);

function markFor(point, r) {
  const mark = point.label ? make("circle", { r }) : make("rect", { x: -r, y: -r, width: 2 * r, height: 2 * r });
  return set(mark, { class: `${point.label ? "one" : "zero"}${point.isHeldOut ? " held" : ""}`, role: "button" });
}

function drawRemarks(view, points, wrong, current) {
  const r = radiusAmong(points) * 1.2, at = (point) => ({ transform: `translate(${view.toScreen(point.x)})` });
  const cross = `M${-r},${-r}L${r},${r}M${-r},${r}L${r},${-r}`, numbered = points.length <= 20 ? points : [];
  $("remarks").replaceChildren(
    ...(current ? [make("circle", { r: 2 * r + 2, class: "current", ...at(current) })] : []),
    ...wrong.map((point) => make("path", { d: cross, class: "wrong", ...at(point) })),
    ...numbered.map((point) => make("text", { x: 11, y: -10, ...at(point) }, point.number)),
  );
}
