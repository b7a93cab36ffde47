// Training in the page, and replaying a recording. Each gives a course: the states of a run, from its start.
// A state has its weights [w1, w2, theta] and its epoch, and after a step the point, its net and its e.

const MOST_STEPS = 200_000;

const netOf = ([w1, w2, theta], [x1, x2]) => w1.times(x1).plus(w2.times(x2)).minus(theta);
const fires = (side, tie) => side > 0 || (side === 0 && tie === 1);

// Each gives e, from the sign of the net and a target of -1 or +1.
const RULES = {
  classic(side, target, run) {
    if (fires(side, run.tie) === target > 0) return 0;
    return run.activation === "sign" ? 2 * target : target;
  },
  signed(side, target) {
    return target * side <= 0 ? target : 0;
  },
};

// As in streams.py and engine/orders.py, so that a shuffled run takes its samples in the same order here.
function share(key, counter) {
  const word = (value) => BigInt.asUintN(64, value);
  let z = word(BigInt(key) + BigInt(counter) * 0x9e3779b97f4a7c15n);
  z = word((z ^ (z >> 30n)) * 0xbf58476d1ce4e5b9n);
  z = word((z ^ (z >> 27n)) * 0x94d049bb133111ebn);
  return Number((z ^ (z >> 31n)) >> 11n) * 2 ** -53;
}

function inOrder(samples, run, epoch) {
  const order = [...samples], n = order.length, drawn = run.order === "shuffled" ? (epoch - 1) * n : 0;
  if (run.order === "given") return order;
  for (let here = 0; here < n; here++) {
    const other = here + Math.floor(share(run.orderKey, drawn + here) * (n - here));
    [order[here], order[other]] = [order[other], order[here]];
  }
  return order;
}

class Training {
  isRecorded = false;
  mistakes = []; // [epoch, count]
  cycle = null;
  ending = null; // until it has ended
  #epochThatBeganOn = new Map();

  constructor(run, { points, start, alpha, rule }) {
    Object.assign(this, { run, rule: RULES[rule], alpha: Decimal.of(alpha) });
    this.samples = points.filter((point) => !point.isHeldOut).map((point) => ({ point, x: point.x.map(Decimal.of) }));
    this.states = [{ weights: start, epoch: 0 }];
  }

  // Make one more epoch, unless it has ended.
  extend() {
    if (this.ending) return;
    let { weights, epoch } = this.states.at(-1), updates = 0;
    this.#epochThatBeganOn.set(String(weights), ++epoch);
    for (const { point, x } of inOrder(this.samples, this.run, epoch)) {
      const net = netOf(weights, x), e = this.rule(net.sign, point.label ? 1 : -1, this.run);
      if (e !== 0) {
        const step = this.alpha.times(Decimal.of(e)), [w1, w2, theta] = weights;
        weights = [w1.plus(step.times(x[0])), w2.plus(step.times(x[1])), this.run.learn_theta ? theta.minus(step) : theta];
        updates++;
      }
      this.states.push({ weights, epoch, point, net, e });
    }
    this.mistakes.push([epoch, updates]);
    const first = this.#epochThatBeganOn.get(String(weights));
    if (first && updates && this.run.order !== "shuffled") this.cycle ??= { first, period: epoch + 1 - first };
    this.ending = this.#endingAfter(epoch, updates);
  }

  #endingAfter(epoch, updates) {
    if (!updates) return `Converged in ${counted(epoch, "epoch")}.`;
    if (epoch === this.run.max_epochs) return `Not converged after ${counted(epoch, "epoch")}.`;
    if (this.states.length > MOST_STEPS) return `The page stops after ${counted(epoch, "epoch")}. The command below goes on.`;
    return null;
  }
}

class Recording {
  isRecorded = true;

  constructor(run, points) {
    const numbered = new Map(points.map((point) => [point.number, point]));
    Object.assign(this, { mistakes: run.mistakes, cycle: run.cycle, ending: run.ending });
    this.states = [{ weights: run.start.map(Decimal.of), epoch: 0 }];
    for (const [epoch, number, net, e, ...weights] of run.steps) {
      this.states.push({ weights: weights.map(Decimal.of), epoch, point: numbered.get(number), net: Decimal.of(net), e });
    }
    if (run.returned) this.states.push({ ...run.returned, weights: run.returned.weights.map(Decimal.of) });
  }

  extend() {}
}
