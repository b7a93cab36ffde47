// What the reader is looking at, and every way to change it. A change makes a new `now`, so Undo only keeps the old one.

const { tables, runs, leftOut } = JSON.parse($("recordings").textContent);
const MOST_UNDONE = 100;
const earlier = [];
// run and table are as stored; problem is what is trained; position is the state of the course that is shown.
let now = null;

const currentState = () => now.course.states[now.position];

function remember() {
  earlier.push(now);
  if (earlier.length > MOST_UNDONE) earlier.shift();
}

function undo() {
  now = earlier.pop();
}

// On the weights that the run returned, as in its figure and its row of the table.
function openRun(run) {
  const table = tables[run.table];
  const points = table.points.map(([x1, x2, label, number, part]) => ({ x: [x1, x2], label, number, part, isHeldOut: part > 0 }));
  const course = new Recording(run, points);
  const problem = { points, start: course.states[0].weights, alpha: run.alpha, rule: run.rule ?? "classic" };
  now = { run, table, problem, course, position: course.states.length - 1, chosen: 0 };
}

// Go back to the start, with these changes.
function retrain(changes) {
  const problem = { ...now.problem, ...changes };
  const chosen = Math.min(now.chosen, problem.points.length - 1);
  now = { ...now, problem, course: new Training(now.run, problem), position: 0, chosen };
}

// The line stays where it is, and becomes the start.
function setPoints(points) {
  retrain({ points, start: currentState().weights });
}

function setLine(weights) {
  retrain({ start: weights.map(Decimal.of) });
}

function choose(index) {
  now = { ...now, chosen: index };
}

function changeChosen(changes) {
  setPoints(now.problem.points.map((point, index) => (index === now.chosen ? { ...point, ...changes } : point)));
}

function addPoint(x, label) {
  const { points } = now.problem, number = Math.max(...points.map((point) => point.number)) + 1;
  setPoints([...points, { x, label, number, part: 0, isHeldOut: false }]);
  choose(points.length);
}

const mayRemove = () => now.problem.points.some((point, index) => index !== now.chosen && !point.isHeldOut);

function removeChosen() {
  if (mayRemove()) setPoints(now.problem.points.filter((_, index) => index !== now.chosen));
}

const isAtTheEnd = () => now.course.ending !== null && now.position === now.course.states.length - 1;

function goTo(position) {
  now = { ...now, position: Math.max(0, Math.min(now.course.states.length - 1, position)) };
}

function takeStep() {
  if (now.position === now.course.states.length - 1) now.course.extend();
  goTo(now.position + 1);
}

function finishEpoch() {
  takeStep();
  const { states } = now.course;
  let { position } = now;
  while (states[position + 1]?.point && states[position + 1].epoch === states[position].epoch) position++;
  goTo(position);
}

// It pauses where a cycle first closes.
function goToTheEnd() {
  const { course } = now, knewOfCycle = course.cycle !== null;
  while (!course.ending && (knewOfCycle || !course.cycle)) course.extend();
  goTo(course.states.length - 1);
}
