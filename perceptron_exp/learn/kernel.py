"""All compiled code. It stays in one file because Numba's cache misses edits to a helper in another.

The learning rule is `output`, `error` and `moved`. Two loops inline it: `train_each` takes runs one at
a time, and `train_lanes` takes 64 side by side. Both give the bits of the plain loop.
Callers allocate every array, so nothing here counts references or holds the GIL.
"""

import operator
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe import numbers
from numba.extending import lower_builtin, models, register_jitable, register_model, type_callable

from perceptron_exp import streams
from perceptron_exp.learn.compiling import entry, inlined

Array = np.ndarray
# Numba's type hints do not cover how an intrinsic is called.
intrinsic: Any = numba.extending.intrinsic
trailing_zeros: Any = numbers.trailing_zeros
register_jitable(forceinline=True)(streams.bits)
register_jitable(forceinline=True)(streams.share)

CONVERGED, CYCLED, EPOCH_LIMIT, OVERFLOWED, UNTRAINED = range(5)
LAST, BEST, MEAN = range(3)
EPOCHS, UPDATES, OUTCOME = range(3)
# Columns of Runs.knobs. LIMIT is 2^53 for a run in exact units, else infinite; MARGIN is -1 for none.
RATE, THETA_RATE, MARGIN, LIMIT, MAX_EPOCHS = range(5)
# Columns of a trace record; the weights and theta after the step follow.
SAMPLE, NET, ERROR, WEIGHTS = range(4)
LANES = 64
EXACT_LIMIT = 2.0**53
MAX_PLACES = 9
POWERS = np.array([float(10**k) for k in range(23)])  # 10^22 is the last that float64 holds exactly


class Data(NamedTuple):
    """D datasets of N samples with R inputs, for S neurons. The first `train` samples are trained on."""

    x: Array  # (D, N, R)
    steps: Array  # (D, N, R): what an update adds; x itself, unless normalized
    columns: Array  # (D, R, N): x transposed, for the pocket alone
    targets: Array  # (D, S, N) bool
    peaks: Array  # (D, R): the largest |x| of each input
    train: int


class Runs(NamedTuple):
    """K runs. Training replaces the starting weights with the returned ones: for MEAN, their sum."""

    weights: Array  # (K, S, R + 1), theta last
    knobs: Array  # (K, 5)
    dataset: Array  # (K,)
    order_keys: Array  # (K,)
    counts: Array  # (K, S, 3)


class Mode(NamedTuple):
    tie: bool
    shuffled: bool
    keep: int
    first_epoch: int  # epochs already made, which the shuffle goes on from


# ---- A number that is LANES numbers
# Operators act on every lane, so the rule is written once for a float and for a vector. LLVM splits a
# vector into the registers that the processor has. Its loop vectoriser, left to itself, gave half the speed.


class _Vector(types.Type):
    def __init__(self, scalar: Any, element: Any) -> None:
        self.scalar, self.llvm = scalar, ir.VectorType(element, LANES)
        super().__init__(f"lanes of {scalar}")


register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))
_FLOATS, _FLAGS = _Vector(types.float64, ir.DoubleType()), _Vector(types.boolean, ir.IntType(1))
_EIGHT = ir.VectorType(ir.DoubleType(), 8)
Number = Any  # a float or a bool, or LANES of them


def _llvm(builder: Any, name: str, result: Any, operands: Any, **flags: Any) -> Any:
    shape = ir.FunctionType(result, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), operands, **flags)


def _spread(context: Any, builder: Any, value: Any, kind: Any, vector: _Vector) -> Any:
    if isinstance(kind, _Vector):
        return value
    first = builder.insert_element(
        vector.llvm(None), context.cast(builder, value, kind, vector.scalar), ir.IntType(32)(0)
    )
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _define(operation: Any, operands: _Vector, result: _Vector, instruction: str, *predicate: str) -> None:
    type_callable(operation)(lambda _: lambda a, b: result if operands in (a, b) else None)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        both = [_spread(context, builder, *pair, operands) for pair in zip(values, signature.args)]
        return getattr(builder, instruction)(*predicate, *both)

    for pair in ((_Vector, _Vector), (_Vector, types.Any), (types.Any, _Vector)):
        lower_builtin(operation, *pair)(lower)


for _operation, _instruction in ((operator.add, "fadd"), (operator.sub, "fsub"), (operator.mul, "fmul")):
    _define(_operation, _FLOATS, _FLOATS, _instruction)
for _operation, _predicate in ((operator.gt, ">"), (operator.ge, ">="), (operator.le, "<="), (operator.eq, "==")):
    _define(_operation, _FLOATS, _FLAGS, "fcmp_ordered", _predicate)
for _operation, _instruction in ((operator.and_, "and_"), (operator.or_, "or_"), (operator.xor, "xor")):
    _define(_operation, _FLAGS, _FLAGS, _instruction)
type_callable(abs)(lambda _: lambda value: _FLOATS if value == _FLOATS else None)


@lower_builtin(abs, _Vector)
def _lower_abs(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _llvm(builder, f"llvm.fabs.v{LANES}f64", _FLOATS.llvm, values)


@intrinsic
def _where(_: Any, flag: Any, yes: Any, no: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        choices = values[1:]
        if signature.return_type == _FLOATS:
            choices = [_spread(context, builder, *pair, _FLOATS) for pair in zip(choices, (yes, no))]
        return builder.select(values[0], *choices)

    return (_FLOATS if flag == _FLAGS or _FLOATS in (yes, no) else types.float64)(flag, yes, no), lower


@intrinsic
def _bitmap(_: Any, flags: Any) -> Any:
    return types.int64(flags), lambda context, builder, signature, values: builder.bitcast(values[0], ir.IntType(64))


def _row_address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.gep(builder.bitcast(data, _FLOATS.llvm.as_pointer()), [values[1]])


@intrinsic
def _get(_: Any, state: Any, row: Any) -> Any:
    """A row of a (rows, LANES) array."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_row_address(context, builder, signature, values), align=8)

    return _FLOATS(state, types.intp), lower


@intrinsic
def _put(_: Any, state: Any, row: Any, value: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = _spread(context, builder, values[2], value, _FLOATS)
        builder.store(vector, _row_address(context, builder, signature, values), align=8)

    return types.void(state, types.intp, value), lower


@intrinsic
def _turn_tile(_: Any, table: Any, rows: Any, out: Any, lane: Any, column: Any) -> Any:
    """out[column + j, lane + k] = table[rows[lane + k], column + j] for 8 j and 8 k: far quicker than gathering."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source, chosen, target = (context.make_array(signature.args[i])(context, builder, values[i]) for i in range(3))
        lane, column, index = values[3], values[4], ir.IntType(64)

        def tile_row(array: Any, row: Any, first: Any) -> Any:
            place = builder.add(builder.mul(row, builder.extract_value(array.shape, 1)), first)
            return builder.bitcast(builder.gep(array.data, [place]), _EIGHT.as_pointer())

        picks = (builder.load(builder.gep(chosen.data, [builder.add(lane, index(k))])) for k in range(8))
        tile = [builder.load(tile_row(source, builder.zext(pick, index), column), align=8) for pick in picks]
        halves = [
            ir.VectorType(ir.IntType(32), 8)([first + k // 2 + 8 * (k % 2) for k in range(8)]) for first in (0, 4)
        ]
        for _ in range(3):  # three perfect shuffles transpose 8 x 8
            tile = [builder.shuffle_vector(tile[k // 2], tile[k // 2 + 4], halves[k % 2]) for k in range(8)]
        for j, turned in enumerate(tile):
            builder.store(turned, tile_row(target, builder.add(column, index(j)), lane), align=8)

    return types.void(table, rows, out, types.intp, types.intp), lower


@intrinsic
def _dot_in_any_order(_: Any, w: Any, x: Any) -> Any:
    """For x.size >= 8. The last vector overlaps the one before, with its repeats zeroed, so no scalar loop is left."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arrays = [context.make_array(kind)(context, builder, value) for kind, value in zip(signature.args, values)]
        index = ir.IntType(64)

        def product(at: Any) -> Any:
            places = (builder.bitcast(builder.gep(array.data, [at]), _EIGHT.as_pointer()) for array in arrays)
            return builder.fmul(*(builder.load(place, align=8) for place in places), flags=["contract"])

        last = builder.sub(arrays[1].nitems, index(8))
        repeats = builder.and_(builder.neg(last), index(7))
        fresh = builder.bitcast(
            builder.trunc(builder.shl(index(255), repeats), ir.IntType(8)), ir.VectorType(ir.IntType(1), 8)
        )
        total = cgutils.alloca_once_value(builder, builder.select(fresh, product(last), _EIGHT(None)))
        with cgutils.for_range_slice(builder, index(0), last, index(8)) as (at, _):
            builder.store(builder.fadd(builder.load(total), product(at), flags=["reassoc", "contract"]), total)
        operands = [ir.DoubleType()(-0.0), builder.load(total)]
        return _llvm(builder, "llvm.vector.reduce.fadd.v8f64", ir.DoubleType(), operands, fastmath=["reassoc"])

    return types.float64(w, x), lower


# ---- The rule


@inlined
def output(net: Number, tie: bool) -> Number:
    return net >= 0.0 if tie else net > 0.0


@inlined
def error(net: Number, target: Number, tie: bool, margin: Number) -> Number:
    """t - y; or, for a right answer within the margin, what a wrong one would give."""
    fires = (output(net, tie) ^ target) | (abs(net) <= margin)
    return _where(fires, _where(target, 1.0, -1.0), 0.0)


@inlined
def moved(weight: Number, rate: Number, e: Number, x: Number) -> Number:
    """Theta moves so too, as the weight of an input that is always -1."""
    return weight + rate * e * x


# ---- What both loops share


@inlined
def _pick(key: Any, epoch: int, step: int, n: int) -> int:
    """Fisher-Yates: the place that this step swaps with."""
    return step + int(streams.share(key, np.uint64(epoch * n + step)) * (n - step))


@inlined
def _growth(peaks: Array, rate: float, theta_rate: float) -> float:
    """The most that one update can add to `_reach`."""
    total = 0.0
    for j in range(peaks.size):
        total += peaks[j] * peaks[j]
    return rate * total + theta_rate


@inlined
def _reach(w: Array, peaks: Array) -> float:
    """No partial sum of any sample's net is larger than this."""
    total = abs(w[peaks.size])
    for j in range(peaks.size):
        total += abs(w[j]) * peaks[j]
    return total


@inlined
def _net(w: Array, x: Array) -> float:
    total = 0.0
    for j in range(x.size):
        total += w[j] * x[j]
    return total - w[x.size]


@inlined
def _deciding_net(w: Array, x: Array, reach: float, margin: float) -> float:
    """A net that `error` treats as it would the left-to-right sum.

    A vectorised sum rounds differently, by less than `doubt`. Only when that could matter is it redone.
    """
    if x.size >= 16:
        net = _dot_in_any_order(w, x) - w[x.size]
        doubt = (x.size + 2) * 2.0**-51 * reach + 1e-300
        if abs(net) > doubt and abs(abs(net) - margin) > doubt:
            return net
    return _net(w, x)


@inlined
def _copy(source: Array, target: Array, count: int) -> None:
    for j in range(count):
        target[j] = source[j]


# ---- One run at a time


@inlined
def _errors_up_to(most: int, w: Array, columns: Array, targets: Array, n: int, tie: bool, nets: Array) -> int:
    """Training errors, counted with samples side by side, until they reach `most`."""
    wrong, inputs = 0, columns.shape[0]
    for first in range(0, n, LANES):
        count, at = min(LANES, n - first), np.uint64(first)
        for i in range(count):
            nets[i] = 0.0
        for j in range(inputs):
            weight = w[j]
            for i in range(count):
                nets[i] += weight * columns[j, at + np.uint64(i)]
        theta = w[inputs]
        for i in range(count):
            wrong += output(nets[i] - theta, tie) != targets[at + np.uint64(i)]
        if wrong >= most:
            break
    return wrong


@inlined
def _same(w: Array, other: Array, count: int) -> bool:
    same = True
    for j in range(count):
        same &= w[j] == other[j]
    return same


@entry
def train_each(
    data: Data, runs: Runs, mode: Mode, neuron: int, todo: Array, work: Array, order: Array, record: Array, stop: Array
) -> None:
    """Train one neuron of each run in `todo`. A `record` that has rows gets one for every step.

    work: (5, max(2R + 3, LANES)). order: (N,) if shuffled.
    """
    n, inputs = data.train, data.x.shape[2]
    size = inputs + 1
    # A state is the weights, then the sums for the mean, then a bound on those sums.
    w, before, anchor, best, nets = work[0], work[1], work[2], work[3], work[4]
    state = 2 * size + 1 if mode.keep == MEAN else size
    tracing = record.shape[0] > 0
    for run in todo:
        d, knobs = runs.dataset[run], runs.knobs[run]
        x, steps, targets, peaks = data.x[d], data.steps[d], data.targets[d, neuron], data.peaks[d]
        rate, theta_rate, margin, limit = knobs[RATE], knobs[THETA_RATE], knobs[MARGIN], knobs[LIMIT]
        max_epochs, key = int(knobs[MAX_EPOCHS]), runs.order_keys[run]
        for j in range(state):
            w[j] = runs.weights[run, neuron, j] if j < size else 0.0
        growth, reach = _growth(peaks, rate, theta_rate), _reach(w, peaks)
        outcome = OVERFLOWED if reach >= limit else EPOCH_LIMIT
        epoch = updates = anchor_epoch = anchor_updates = 0
        fewest, unscored = n + 1, mode.keep == BEST
        while epoch < max_epochs and outcome != OVERFLOWED and not stop[0]:
            _copy(w, before, state)
            if mode.shuffled:
                for step in range(n):
                    order[step] = step
                for step in range(n):
                    other = np.uint64(_pick(key, mode.first_epoch + epoch, step, n))
                    order[step], order[other] = order[other], order[step]
            fired = step = 0
            while True:
                if unscored:
                    wrong = _errors_up_to(fewest, w, data.columns[d], targets, n, mode.tie, nets)
                    if wrong < fewest:
                        fewest = wrong
                        _copy(w, best, size)
                    unscored = False
                    if stop[0]:
                        return
                if step == n:  # the extra turn only scores the epoch's last update
                    break
                # Most samples change nothing, so this loop is kept free of all else.
                until, doubt_from = step + 1 if tracing or mode.keep == MEAN else n, np.inf if tracing else reach
                while True:
                    i = np.uint64(order[step] if mode.shuffled else step)
                    net = _deciding_net(w, x[i], doubt_from, margin)
                    e = error(net, targets[i], mode.tie, margin)
                    step += 1
                    if e != 0 or step == until:
                        break
                if e != 0:
                    for j in range(inputs):
                        w[j] = moved(w[j], rate, e, steps[i, j])
                    w[inputs] = moved(w[inputs], theta_rate, e, -1.0)
                    fired += 1
                    unscored = mode.keep == BEST
                    reach += growth
                    if reach >= limit:
                        reach = _reach(w, peaks)
                        if reach >= limit or growth >= limit:
                            outcome = OVERFLOWED
                            break
                if mode.keep == MEAN:
                    for j in range(size):
                        w[np.uint64(size + j)] += w[j]
                if tracing:
                    row = record[epoch * n + step - 1]
                    row[SAMPLE], row[NET], row[ERROR] = i, net, e
                    _copy(w, row[WEIGHTS:], size)
            epoch += 1
            updates += fired
            reach = _reach(w, peaks)
            if mode.keep == MEAN:
                w[2 * size] += n * (reach + fired * growth)
            if fired == 0:
                outcome = CONVERGED
                break
            if outcome == EPOCH_LIMIT and not mode.shuffled:
                stuck = _same(w, before, size)
                if stuck or (anchor_epoch > 0 and _same(w, anchor, size)):
                    outcome = CYCLED
                    if not tracing and (mode.keep != MEAN or limit < np.inf):
                        period = 1 if stuck else epoch - anchor_epoch
                        laps = (max_epochs - epoch) // period
                        epoch += laps * period
                        updates += laps * (fired if stuck else updates - anchor_updates)
                        for j in range(size, state):
                            w[j] += laps * (w[j] - (before[j] if stuck else anchor[j]))
                elif epoch & (epoch - 1) == 0:
                    anchor_epoch, anchor_updates = epoch, updates
                    _copy(w, anchor, state)
        if mode.keep == MEAN and w[2 * size] >= limit:
            outcome = OVERFLOWED
        for j in range(size):
            runs.weights[run, neuron, j] = w[size + j] if mode.keep == MEAN else best[j] if mode.keep == BEST else w[j]
        counts = runs.counts[run, neuron]
        counts[EPOCHS], counts[UPDATES], counts[OUTCOME] = epoch, updates, outcome


# ---- Runs side by side

# The lanes' state has a row for each knob, then these;
(
    _GROWTH, _RUN, _FIRED, _EPOCH, _UPDATES, _ANCHOR_EPOCH, _ANCHOR_UPDATES, _CYCLED, _PERIOD, _BOUND, _FEWEST, _FIELDS,
) = range(5, 17)  # fmt: skip
# then these for each weight in turn, and for theta.
_W, _BEFORE, _ANCHOR, _KEPT, _STRIDE = range(5)  # _KEPT is the pocket, or the sum for the mean


def lane_rows(inputs: int) -> int:
    return _FIELDS + (inputs + 1) * _STRIDE


@inlined
def _at(j: int) -> int:
    return _FIELDS + j * _STRIDE


class Deck(NamedTuple):
    """For shuffled lanes, each of which is at a sample of its own. Empty otherwise."""

    samples: Array  # (N, W): x, the target, then the steps if they differ from x; padded to a multiple of 8
    dealt: Array  # (W, LANES): each lane's row of those
    first_step: int  # the column at which the steps start
    order: Array  # ((N + 1) * LANES,)
    keys: Array  # (LANES,)


@inlined
def _lane_net(s: Array, x: Array, deck: Deck, own: bool) -> Number:
    net = _get(s, _at(0)) * _where(own, _get(deck.dealt, 0), x[0])
    for j in range(1, x.size):
        net = net + _get(s, _at(j)) * _where(own, _get(deck.dealt, j), x[j])
    return net - _get(s, _at(x.size))


@inlined
def _fill_pockets(s: Array, x: Array, targets: Array, n: int, tie: bool, deck: Deck) -> None:
    """Keep each lane's weights if they are its best yet. Weights that have not moved never are."""
    wrong = _get(s, _FIRED) * 0.0
    for i in range(n):
        wrong = wrong + _where(output(_lane_net(s, x[i], deck, False), tie) ^ targets[i], 1.0, 0.0)
    better = _get(s, _FEWEST) > wrong
    _put(s, _FEWEST, _where(better, wrong, _get(s, _FEWEST)))
    for j in range(x.shape[1] + 1):
        _put(s, _at(j) + _KEPT, _where(better, _get(s, _at(j)), _get(s, _at(j) + _KEPT)))


@inlined
def _lane_step(s: Array, x: Array, step: Array, target: Number, tie: bool, deck: Deck, own: bool) -> None:
    """One sample in every lane: the one given, or each lane's own from the deck."""
    theta = _at(x.size)
    e = error(_lane_net(s, x, deck, own), target, tie, _get(s, MARGIN))
    _put(s, theta, moved(_get(s, theta), _get(s, THETA_RATE), e, -1.0))
    _put(s, _FIRED, _get(s, _FIRED) + abs(e))
    rate = _get(s, RATE)
    for j in range(x.size):
        _put(s, _at(j), moved(_get(s, _at(j)), rate, e, _where(own, _get(deck.dealt, deck.first_step + j), step[j])))


@inlined
def _deal(deck: Deck, epochs: Array, step: int, n: int) -> None:
    """Give each lane the next sample of its own shuffle."""
    order, keys = deck.order, deck.keys
    picks, here = order[n * LANES :], order[step * LANES :]
    for k in range(keys.size):
        picks[k] = _pick(keys[k], int(epochs[k]), step, n) * LANES + k
    for k in range(keys.size):
        other = picks[k]
        picks[k], order[other] = order[other], here[k]
    for lane in range(0, keys.size, 8):
        for column in range(0, deck.samples.shape[1], 8):
            _turn_tile(deck.samples, picks, deck.dealt, lane, column)


@inlined
def _close_epoch(s: Array, peaks: Array, n: int, mode: Mode) -> int:
    """Count the epoch. Returns a bit for each lane that has ended, cycled or come near its limit."""
    epoch, fired = _get(s, _EPOCH) + 1.0, _get(s, _FIRED)
    _put(s, _EPOCH, epoch)
    _put(s, _UPDATES, _get(s, _UPDATES) + fired)
    anchors = epoch >= _get(s, _ANCHOR_EPOCH) * 2.0
    stuck = returned = (_get(s, _CYCLED) == 0.0) & (not mode.shuffled)
    reach = fired * _get(s, _GROWTH)  # no weights of this epoch were further than this from its last
    for j in range(peaks.size + 1):
        w, anchor = _get(s, _at(j)), _get(s, _at(j) + _ANCHOR)
        stuck, returned = stuck & (w == _get(s, _at(j) + _BEFORE)), returned & (w == anchor)
        reach = reach + abs(w) * (peaks[j] if j < peaks.size else 1.0)
        _put(s, _at(j) + _BEFORE, w)
        _put(s, _at(j) + _ANCHOR, _where(anchors, w, anchor))
    _put(s, _BOUND, _get(s, _BOUND) + reach * n if mode.keep == MEAN else reach)
    period = _where(stuck, 1.0, _where(returned, _get(s, _EPOCH) - _get(s, _ANCHOR_EPOCH), 0.0))
    _put(s, _PERIOD, period)
    anchors = anchors & (period == 0.0)
    _put(s, _ANCHOR_EPOCH, _where(anchors, _get(s, _EPOCH), _get(s, _ANCHOR_EPOCH)))
    _put(s, _ANCHOR_UPDATES, _where(anchors, _get(s, _UPDATES), _get(s, _ANCHOR_UPDATES)))
    ended = (_get(s, _FIRED) == 0.0) | (_get(s, _EPOCH) >= _get(s, MAX_EPOCHS))
    return _bitmap((ended | (period > 0.0) | (_get(s, _BOUND) >= _get(s, LIMIT))) & (_get(s, _RUN) >= 0.0))


@inlined
def _settle(s: Array, k: int, weights: Array, counts: Array, keep: int) -> bool:
    """Attend to a lane that is due. True frees it: its run is finished, or left UNTRAINED."""
    if s[_BOUND, k] >= s[LIMIT, k]:
        return True
    fired, period = int(s[_FIRED, k]), int(s[_PERIOD, k])
    if fired and period:
        s[_CYCLED, k] = 1.0
        if keep != MEAN:
            laps = int(s[MAX_EPOCHS, k] - s[_EPOCH, k]) // period
            s[_EPOCH, k] += laps * period
            counts[UPDATES] = laps * (fired if period == 1 else int(s[_UPDATES, k] - s[_ANCHOR_UPDATES, k]))
        elif s[LIMIT, k] < np.inf:
            return True  # train_each can skip the laps of an exact mean
    if fired and s[_EPOCH, k] < s[MAX_EPOCHS, k]:
        return False
    counts[EPOCHS] = int(s[_EPOCH, k])
    counts[UPDATES] += int(s[_UPDATES, k])
    counts[OUTCOME] = CONVERGED if not fired else CYCLED if s[_CYCLED, k] else EPOCH_LIMIT
    for j in range(weights.size):
        weights[j] = s[np.uint64(_at(j) + (_W if keep == LAST else _KEPT)), k]
    return True


@inlined
def _load(s: Array, k: int, weights: Array, knobs: Array, peaks: Array) -> None:
    for knob in range(5):
        s[knob, k] = knobs[knob]
    s[_GROWTH, k], s[_FEWEST, k] = _growth(peaks, knobs[RATE], knobs[THETA_RATE]), np.inf
    s[_EPOCH, k] = s[_UPDATES, k] = s[_ANCHOR_EPOCH, k] = s[_ANCHOR_UPDATES, k] = s[_CYCLED, k] = s[_BOUND, k] = 0.0
    for j in range(weights.size):
        w = s[np.uint64(_at(j)) :]
        w[_W, k] = w[_BEFORE, k] = w[_ANCHOR, k] = weights[j]
        w[_KEPT, k] = 0.0


@entry
def train_lanes(
    data: Data,
    runs: Runs,
    mode: Mode,
    neuron: int,
    todo: Array,
    s: Array,
    deck: Deck,
    few: int,
    stop: Array,
) -> None:
    """Train one neuron of runs that share dataset 0, refilling each lane as its run ends.

    Runs that may leave the exact range stay UNTRAINED, for `train_each` to judge. So do the last
    stragglers, once the idle lanes have cost more than starting those few again would.
    s: (lane_rows(R), LANES) zeros.
    """
    n, inputs = data.train, data.x.shape[2]
    x, steps, targets, peaks = data.x[0], data.steps[0], data.targets[0, neuron], data.peaks[0]
    taken = busy = idle = 0
    _put(s, _RUN, -1.0)
    due = -1
    while not stop[0]:
        while due:
            k = np.uint64(trailing_zeros(due))
            due &= due - 1
            if s[_RUN, k] >= 0:
                run = np.uint64(s[_RUN, k])
                if not _settle(s, k, runs.weights[run, neuron], runs.counts[run, neuron], mode.keep):
                    continue
                s[_RUN, k] = -1.0
                busy -= 1
            if taken < todo.size:
                run = np.uint64(todo[taken])
                _load(s, k, runs.weights[run, neuron], runs.knobs[run], peaks)
                s[_RUN, k], deck.keys[k] = run, runs.order_keys[run]
                taken += 1
                busy += 1
        if busy < few:
            idle += few - busy
            invested = 0.0
            for lane in range(s.shape[1]):
                invested += s[_EPOCH, lane] if s[_RUN, lane] >= 0 else 0.0
            if idle >= invested:
                return
        _put(s, _FIRED, 0.0)
        if mode.shuffled:
            for place in range(n * LANES):
                deck.order[place] = place // LANES
        if mode.keep == BEST:  # for the starts of the lanes just filled
            _fill_pockets(s, x, targets, n, mode.tie, deck)
        for step in range(n):
            if mode.shuffled:
                _deal(deck, s[_EPOCH], step, n)
                _lane_step(s, x[0], x[0], _get(deck.dealt, inputs) > 0.0, mode.tie, deck, True)
            else:
                _lane_step(s, x[step], steps[step], targets[step], mode.tie, deck, False)
            if mode.keep == MEAN:
                for j in range(inputs + 1):
                    _put(s, _at(j) + _KEPT, _get(s, _at(j) + _KEPT) + _get(s, _at(j)))
            elif mode.keep == BEST:
                _fill_pockets(s, x, targets, n, mode.tie, deck)
        due = _close_epoch(s, peaks, n, mode)


# ---- Before and after training


@entry
def count_errors(
    data: Data, runs: Runs, todo: Array, first: int, last: int, tie: bool, one_hot: bool, spans: Array, errors: Array
) -> None:
    """Wrong samples among first..last for each run. Its nets are in units of 1 / spans[run, neuron]."""
    for run in todo:
        d, wrong = runs.dataset[run], 0
        x, targets, w = data.x[d], data.targets[d], runs.weights[run]
        reach = _reach(w[0], data.peaks[d])
        for sample in range(first, last):
            i = np.uint64(sample)
            if w.shape[0] == 1:
                wrong += output(_deciding_net(w[0], x[i], reach, -1.0), tie) != targets[0, i]
                continue
            missed, largest = False, -np.inf
            for neuron in range(w.shape[0]):
                net = _net(w[neuron], x[i]) / spans[run, neuron]
                if not one_hot:
                    missed |= output(net, tie) != targets[neuron, i]
                elif net > largest:
                    largest, missed = net, not targets[neuron, i]
            wrong += missed
        errors[run] = wrong


@inlined
def _places(value: float, at_least: int) -> int:
    """Decimal places that write the value exactly; MAX_PLACES + 1 for a long decimal."""
    for places in range(at_least, MAX_PLACES + 1):
        whole = np.rint(value * POWERS[places])
        if abs(whole) < EXACT_LIMIT and whole / POWERS[places] == value:
            return places
    return MAX_PLACES + 1


@inlined
def _in_units(value: float, power: int) -> float:
    scaled = value * POWERS[power]
    if abs(scaled) < 2.0**50:  # then its error is under a half
        return np.rint(scaled)
    places = _places(value, 0)  # in two steps, so that each is exact
    return np.rint(value * POWERS[places]) * POWERS[power - places]


@entry
def survey(x: Array, peaks: Array, decimal: bool) -> int:
    """Fill `peaks`, with NaN for an input that has one. Returns the decimal places of x, if `decimal`."""
    places = 0 if decimal else MAX_PLACES + 1
    # With the sign bit off, floats order as integers do and NaN comes last; integer maxima vectorise.
    sizes, largest = x.view(np.int64), peaks.view(np.int64)
    for d in range(x.shape[0]):
        for i in range(x.shape[1]):
            for j in range(x.shape[2]):
                largest[d, j] = max(largest[d, j], sizes[d, i, j] & 0x7FFFFFFFFFFFFFFF)
            if places <= MAX_PLACES:
                for j in range(x.shape[2]):
                    places = _places(x[d, i, j], places)
    return places


@entry
def to_units(weights: Array, knobs: Array, m: int, units: Array) -> None:
    """Rewrite in whole numbers each run whose numbers are short decimals, for inputs scaled by 10^m.

    With alpha scaled by 10^k, weights are in units of 10^-(k+m); theta, the margin and nets in 10^-(k+2m).
    units[run] gets those two powers of ten, and the run's LIMIT is set.
    """
    inputs = weights.shape[2] - 1
    for run in range(weights.shape[0]):
        w, knob = weights[run], knobs[run]
        k = _places(knob[RATE], 0)
        weight_places, net_places = 0, _places(knob[MARGIN], 0)
        for neuron in range(w.shape[0]):
            net_places = _places(w[neuron, inputs], net_places)
            for j in range(inputs):
                weight_places = _places(w[neuron, j], weight_places)
        long = max(k, weight_places, net_places) > MAX_PLACES
        k = max(k, weight_places - m, net_places - 2 * m)
        if long or k + 2 * m >= POWERS.size:
            continue
        for neuron in range(w.shape[0]):
            for j in range(inputs + 1):
                w[neuron, j] = _in_units(w[neuron, j], k + m if j < inputs else k + 2 * m)
        knob[RATE], knob[THETA_RATE] = _in_units(knob[RATE], k), _in_units(knob[THETA_RATE], k + 2 * m)
        knob[MARGIN], knob[LIMIT] = _in_units(knob[MARGIN], k + 2 * m), EXACT_LIMIT
        units[run, 0], units[run, 1] = POWERS[k + m], POWERS[k + 2 * m]


@entry
def from_units(weights: Array, spans: Array, units: Array) -> None:
    """Undo `to_units`. Weights that are sums over spans[run, neuron] steps become means in the same division."""
    inputs = weights.shape[2] - 1
    for run in range(weights.shape[0]):
        for neuron in range(weights.shape[1]):
            for j in range(inputs + 1):
                weights[run, neuron, j] /= spans[run, neuron] * units[run, 0 if j < inputs else 1]
