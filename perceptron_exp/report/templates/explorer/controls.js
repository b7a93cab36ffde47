// Drawing `now`, and tying the controls to the ways of changing it.

const FIELDS = ["w1", "w2", "theta"], FEW_POINTS = 30;
let view = null, drawnPoints = [], timer = null;
let anchor = MIDDLE; // where the reader last held the line, so that its arrow stays there
let gesture = null; // the control that is being dragged or typed in; all of that is undone at once

const lineNow = () => view.lineOf(asNumbers(currentState().weights), anchor);
const asBias = ([w1, w2, last]) => [w1, w2, now.run.speaksOfBias ? 0 - last : last]; // and back again

function fill(id, value) {
  if (gesture !== $(id)) $(id).value = value;
}

function drawPoints() {
  const { points } = now.problem, { classes } = now.table;
  const looksOf = (each) => String(each.map((point) => [point.label, point.number, point.isHeldOut]));
  if (looksOf(points) !== looksOf(drawnPoints)) {
    $("points").replaceChildren(...points.map((point, index) => draggablePoint(markFor(point, radiusAmong(points)), index)));
    $("points").classList.toggle("dense", points.length > FEW_POINTS);
    $("point").replaceChildren(...points.map((point) => new Option(point.number)));
  }
  drawnPoints = points;
  [...$("points").children].forEach((mark, index) => {
    const { x, label, number } = points[index], isChosen = index === now.chosen;
    const name = `Point ${number}, ${classes[label]}. The arrow keys move it.`;
    set(mark, { transform: `translate(${view.toScreen(x)})`, tabindex: isChosen ? 0 : -1, "aria-label": name });
    mark.classList.toggle("chosen", isChosen);
  });
  $("point").selectedIndex = now.chosen;
  points[now.chosen].x.forEach((value, j) => fill(`x${j + 1}`, value));
}

function drawPlane() {
  const { run, table, course, problem: { points } } = now, state = currentState(), numbers = asNumbers(state.weights);
  if (!gesture?.closest("#plane")) {
    view = new View(table.view);
    for (const spot of points.map((point) => point.x)) {
      if (String(inside(view.toScreen(spot), 0)) !== String(view.toScreen(spot))) view = view.including(view.toScreen(spot));
    }
    const line = view.lineOf(numbers);
    if ($("follow").checked && line && !line.isInView) view = view.including(line.foot);
  }
  const isExact = run.isExact || !course.isRecorded, answers = answersOf(state.weights, points, run.tie, isExact);
  const wrong = points.filter((point, index) => answers[index] !== (point.label === 1));
  drawAxes(view);
  drawLine(lineNow(), answers[0]);
  drawPoints();
  drawRemarks(view, points, wrong, state.point);
  $("where").textContent = whereabouts(view, view.lineOf(numbers), table.classes[Number(answers[0])]);
  $("equation").textContent = `Class ${table.classes[1]} where ${inequality(state.weights, points, answers, run, isExact)}`;
  $("errors").textContent = errorsText(points, wrong, table.hidden);
}

function modeText() {
  const { run, course, problem } = now;
  if (!course.isRecorded) return `You are training the ${problem.rule} rule here, in exact decimals.`;
  if (run.rule) return "This is the stored run. Change anything to train from there.";
  return `This replays the stored run (rule=${run.ruleName}). A change trains the plain classic or signed rule instead.`;
}

function draw() {
  const { run, table, course, position, problem } = now, state = currentState();
  drawPlane();
  drawVectors(course, position);
  drawMistakes(course, state.epoch);
  // Some rules also update on a sample that they got right.
  $("tally").textContent = course.isRecorded && !run.rule ? "Updates by epoch" : "Mistakes by epoch";
  $("run").selectedIndex = runs.indexOf(run);
  $("title").textContent = course.isRecorded ? run.title : `Changed from ${run.title}`;
  $("mode").textContent = modeText();
  $("step").textContent = stepText(course, position, run, table.classes);
  $("scrub").max = course.states.length - 1;
  $("scrub").value = position;
  asBias(asNumbers(state.weights)).forEach((value, j) => fill(FIELDS[j], value));
  fill("alpha", problem.alpha);
  $("rule").value = course.isRecorded && !run.rule ? "" : problem.rule;
  $("offset").textContent = run.speaksOfBias ? "b" : "theta";
  table.names.forEach((name, j) => ($(`name${j}`).textContent = name));
  table.classes.forEach((name, label) => {
    for (const element of document.querySelectorAll(`[data-class="${label}"]`)) element.textContent = name;
  });
  $("held").hidden = !problem.points.some((point) => point.isHeldOut);
  $("own").hidden = course.isRecorded;
  $("train").textContent = course.isRecorded ? "" : commandFor(run, problem);
  $("play").textContent = timer ? "Pause" : "Play";
  // Not `disabled`, which would take the keyboard's focus away.
  const isIdle = { undo: !earlier.length, remove: !mayRemove(), start: !position, back: !position };
  for (const id of ["forward", "epoch", "end"]) isIdle[id] = isAtTheEnd();
  for (const [id, flag] of Object.entries(isIdle)) set($(id), { "aria-disabled": flag });
}

function pause() {
  clearInterval(timer);
  timer = null;
}

function act(change, control = null) {
  pause();
  if (control === null || control !== gesture) remember();
  gesture = control;
  change();
  draw();
}

function endGesture() {
  gesture = null;
  draw();
}

function play() {
  if (isAtTheEnd()) goTo(0);
  const isLong = now.problem.points.length > FEW_POINTS || now.course.states.length > 150;
  timer = setInterval(() => {
    do takeStep(); while (isLong && currentState().e === 0 && !isAtTheEnd());
    if (isAtTheEnd()) pause();
    draw();
  }, isLong ? 100 : 250);
}

// ---- The plane: one set of handlers serves mouse, touch and keyboard

function draggable(element, dragTo, nudge, holdsATouch = () => true) {
  const spotOf = (event) => {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform($("plane").getScreenCTM().inverse());
    return [x, y];
  };
  let isHeld = false;
  element.addEventListener("pointerdown", (event) => {
    isHeld = event.pointerType !== "touch" || holdsATouch();
    if (isHeld) element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("touchstart", (event) => isHeld && event.preventDefault(), { passive: false }); // or the page scrolls
  element.addEventListener("pointermove", (event) => isHeld && act(() => dragTo(spotOf(event)), element));
  element.addEventListener("lostpointercapture", () => {
    isHeld = false;
    endGesture();
  });
  element.addEventListener("keydown", (event) => {
    const move = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    if (!move) return;
    event.preventDefault();
    act(() => nudge(move));
  });
  return element;
}

function draggablePoint(mark, index) {
  const moveTo = (spot) => {
    choose(index);
    changeChosen({ x: view.pointAt(spot) });
  };
  const select = () => {
    choose(index);
    draw();
  };
  mark.addEventListener("focus", select);
  mark.addEventListener("pointerup", select);
  mark.addEventListener("keydown", (event) => {
    if (!["Delete", "Backspace"].includes(event.key)) return;
    act(removeChosen);
    $("points").children[now.chosen].focus();
  });
  // Among many points a swipe must still scroll, so there a tap comes first.
  const holdsATouch = () => drawnPoints.length <= FEW_POINTS || index === now.chosen;
  return draggable(mark, moveTo, (move) => moveTo(plus(view.toScreen(drawnPoints[index].x), move, 5)), holdsATouch);
}

function slideLine(spot, w = asNumbers(currentState().weights).slice(0, 2)) {
  const { slope } = lineNow();
  anchor = inside(spot);
  setLine(view.weightsThrough(anchor, w, slope));
}

function turnLine(angle) {
  const { foot, slope } = lineNow();
  slideLine(foot, view.wFacing(angle, slope));
}

draggable($("grip"), (spot) => slideLine(spot), ([across, down]) => {
  const { normal, foot } = lineNow();
  if (across) turnLine(Math.atan2(normal[1], normal[0]) + across * 0.05);
  else slideLine(plus(foot, normal, -down * 5));
});
draggable($("turn"), (spot) => {
  const [across, down] = plus(spot, lineNow().foot, -1);
  turnLine(Math.atan2(down, across));
});

// ---- Buttons and fields

function addNearTheMiddle(label) {
  const angle = 2.4 * now.problem.points.length; // so that it does not land on the last one
  addPoint(view.pointAt(plus(MIDDLE, [Math.cos(angle), Math.sin(angle)], 45)), label);
}

const BUTTONS = {
  start: () => goTo(0),
  back: () => goTo(now.position - 1),
  forward: takeStep,
  epoch: finishEpoch,
  end: goToTheEnd,
  restart: () => retrain({ start: now.run.start.map(Decimal.of) }),
  reset: () => openRun(now.run),
  add0: () => addNearTheMiddle(0),
  add1: () => addNearTheMiddle(1),
  remove: removeChosen,
};
for (const [id, change] of Object.entries(BUTTONS)) $(id).onclick = () => $(id).ariaDisabled === "true" || act(change);

$("play").onclick = () => {
  if (!timer) return act(play);
  pause();
  draw();
};
$("undo").onclick = () => {
  pause();
  if (earlier.length) undo();
  endGesture();
};

// What is half typed, or past the product's limits, changes nothing.
function numberField(id, change, isAllowed = () => true) {
  $(id).oninput = () => {
    const value = $(id).valueAsNumber;
    const isValid = Math.abs(value) <= 1e50 && isAllowed(value);
    set($(id), { "aria-invalid": !isValid });
    if (isValid) act(() => change(value), $(id));
  };
  $(id).onblur = () => {
    set($(id), { "aria-invalid": false });
    endGesture();
  };
}

FIELDS.forEach((id, j) => numberField(id, (value) => {
  const start = [...currentState().weights];
  start[j] = Decimal.of(j === 2 && now.run.speaksOfBias ? 0 - value : value);
  retrain({ start });
}));
[0, 1].forEach((j) => numberField(`x${j + 1}`, (value) => changeChosen({ x: drawnPoints[now.chosen].x.with(j, value) })));
numberField("alpha", (alpha) => retrain({ alpha }), (alpha) => alpha >= 1e-50);
numberField("scrub", goTo);

$("rule").onchange = () => act(() => retrain({ rule: $("rule").value }));
$("run").onchange = () => act(() => openRun(runs[$("run").selectedIndex]));
$("point").onchange = () => {
  choose($("point").selectedIndex);
  draw();
};
$("follow").onchange = draw;

$("run").append(...runs.map((run) => new Option(run.title)));
$("run").append(...leftOut.map(([number, why]) => set(new Option(`Run ${number}: ${why}`), { disabled: "" })));
$("explorer").hidden = false;
openRun(runs[0]);
draw();
