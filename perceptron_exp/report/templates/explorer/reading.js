// What a line says about the points, and numbers as short text.

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const shown = (value, figures = 6) => String(Number(value.toPrecision(figures))).replace("-", "−");
const pair = (values, figures) => `(${shown(values[0], figures)}, ${shown(values[1], figures)})`;
const asNumbers = (weights) => weights.map((weight) => weight.number);

// A run that was trained in float64 is classified so, since rounding may have decided a tie.
function answersOf(weights, points, tie, isExact) {
  if (isExact) return points.map((point) => fires(netOf(weights, point.x.map(Decimal.of)).sign, tie));
  const [w1, w2, theta] = asNumbers(weights);
  return points.map(({ x }) => fires(w1 * x[0] + w2 * x[1] - theta, tie));
}

// With the fewest figures that classify the points, by hand, as the model does.
function inequality(weights, points, answers, run, isExact) {
  const numbers = asNumbers(weights);
  const dust = isExact ? 0 : 1e-12 * Math.max(Math.abs(numbers[0]), Math.abs(numbers[1])); // what rounding left of a 0
  const added = (value) => `${value < 0 ? "-" : "+"} ${Math.abs(value)}`;
  for (let figures = 6; figures <= 12; figures++) {
    const line = numbers.map((value) => (Math.abs(value) < dust ? 0 : Number(value.toPrecision(figures))));
    for (const tie of [run.tie, 1 - run.tie]) {
      if (answersOf(line.map(Decimal.of), points, tie, true).some((answer, i) => answer !== answers[i])) continue;
      const [w1, w2, theta] = line, sum = `${w1}·x1 ${added(w2)}·x2`, passes = tie ? "≥" : ">";
      return (run.speaksOfBias ? `${sum} ${added(-theta)} ${passes} 0` : `${sum} ${passes} ${theta}`).replaceAll("-", "−");
    }
  }
  return "the net passes 0, with more digits than fit here";
}

function errorsText(points, wrong, hidden) {
  const among = (part) => [wrong, points].map((each) => each.filter((point) => point.part === part).length);
  const parts = ["training", "validation", "test"].map((name, part) => [among(part), name]).filter(([[, all]]) => all);
  if (parts.length > 1) return `Misclassified: ${parts.map(([counts, name]) => `${counts.join(" of ")} ${name}`).join(", ")}`;
  return `${among(0).join(" of ")} misclassified${hidden ? `; ${counted(hidden, "held-out sample")} are not shown` : ""}`;
}

function stepText(course, position, run, classes) {
  const state = course.states[position], isLast = course.ending && position === course.states.length - 1;
  const ending = isLast ? `\n${course.ending}` : "";
  if (position === 0) return "The start.";
  if (!state.point) return state.note + ending;
  const before = course.states[position - 1].weights, isBatch = course.isRecorded && run.isBatch;
  const [dw1, dw2, dtheta] = state.weights.map((weight, j) => weight.minus(before[j]).number);
  let change = `w changes by ${pair([dw1, dw2])}, ${run.speaksOfBias ? `b by ${shown(-dtheta)}` : `theta by ${shown(dtheta)}`}`;
  if (dw1 || dw2 || dtheta) change = isBatch ? `with the epoch's sum, ${change}` : change;
  else change = isBatch && state.e ? "its step joins the epoch's sum" : "no change";
  const { point } = state, unit = course.isRecorded && run.updatesOnly ? "Update" : "Step";
  return `${unit} ${position}: epoch ${state.epoch}, sample ${point.number}\n` +
    `x = ${pair(point.x)} is class ${classes[point.label]}\nnet ${shown(state.net.number)}, e = ${shown(state.e)}\n${change}${ending}`;
}

function commandFor(run, { points, start, alpha, rule }) {
  const training = points.filter((point) => !point.isHeldOut), [w1, w2, theta] = asNumbers(start);
  const [x, y] = [training.map((point) => point.x), training.map((point) => point.label)].map((each) => JSON.stringify(each));
  return `${run.command} rule=${rule} alpha=${alpha} dataset=points "dataset.x=${x}" "dataset.y=${y}" ` +
    `init=given "init.weights=[${w1},${w2}]" ${run.speaksOfBias ? `bias=${0 - theta}` : `theta=${theta}`}`;
}
