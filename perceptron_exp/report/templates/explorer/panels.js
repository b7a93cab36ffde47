// Beside the plane: the latest update as vectors, and the mistakes by epoch.

function drawVectors({ states }, position) {
  let latest = position;
  const hasMoved = (at) => states[at].point && [0, 1].some((j) => states[at].weights[j].minus(states[at - 1].weights[j]).sign);
  while (latest > 0 && states[latest].point && !hasMoved(latest)) latest--;
  const isUpdate = latest > 0 && hasMoved(latest), w = asNumbers(states[latest].weights).slice(0, 2);
  const before = isUpdate ? asNumbers(states[latest - 1].weights).slice(0, 2) : w;
  const spots = [[0, 0], before, w], [across, up] = [0, 1].map((j) => spots.map((spot) => spot[j]));
  const [least, most] = [Math.min, Math.max].map((end) => [end(...across), end(...up)]);
  const scale = 120 / (Math.max(...plus(most, least, -1)) || 1), centre = plus(least, most).map((part) => part / 2);
  const [origin, from, to] = spots.map(([w1, w2]) => [100 + (w1 - centre[0]) * scale, 75 - (w2 - centre[1]) * scale]);
  $("vectors").replaceChildren(
    make("path", { d: `M0,${origin[1]}H200M${origin[0]},0V150`, class: "grid" }),
    ...(isUpdate ? [arrow(origin, from, "before"), arrow(from, to, "change")] : []),
    arrow(origin, to, "after"),
  );
  const step = isUpdate && asNumbers([0, 1].map((j) => states[latest].weights[j].minus(states[latest - 1].weights[j])));
  $("when").textContent = isUpdate && latest < position ? `The last change of w, in epoch ${states[latest].epoch}` : "w as a vector";
  $("before").textContent = isUpdate ? `w ${pair(before, 4)}` : "";
  $("change").textContent = isUpdate ? `+ step ${pair(step, 4)}` : "";
  $("after").textContent = `${isUpdate ? "=" : "w"} ${pair(w, 4)}`;
}

function drawMistakes({ mistakes, cycle }, epoch) {
  const [WIDTH, HEIGHT, MOST_BARS, LISTED] = [200, 130, 200, 8];
  const last = mistakes.at(-1)?.[0] ?? 0, stride = Math.ceil(mistakes.length / MOST_BARS);
  const bars = mistakes.filter((_, index) => index % stride === 0), most = Math.max(1, ...bars.map(([, count]) => count));
  const slots = Math.max(bars.length, 8), width = WIDTH / slots;
  const inCycle = (at) => cycle && at >= cycle.first;
  $("mistakes").replaceChildren(
    ...bars.map(([at, count], index) => {
      const height = Math.max(1, (count / most) * (HEIGHT - 18)), kind = `${inCycle(at) ? "change" : "before"}${at > epoch ? " later" : ""}`;
      return make("rect", { x: index * width, y: HEIGHT - height, width: width * (slots < 60 ? 0.8 : 1), height, class: kind });
    }),
    make("text", { x: 0, y: 13 }, last ? `at most ${most}` : "none yet"),
    make("text", { x: 0, y: 147 }, last ? `epochs 1 to ${last.toLocaleString("en")}` : ""),
  );
  const counts = mistakes.slice(0, LISTED).map(([, count]) => count).join(", ") + (last > LISTED ? ", …" : "");
  const text = bars.length < last ? `In ${bars.length} of the epochs, evenly spread.` : counts;
  $("counts").textContent = text;
  $("cycle").textContent = cycle ? `A cycle begins with epoch ${cycle.first}, and repeats after ${counted(cycle.period, "epoch")}.` : "";
}
