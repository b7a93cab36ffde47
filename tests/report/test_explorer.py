"""The explorer, by what is on the screen, against the engine."""

import itertools
import re

import numpy as np
import pytest
from browsers import in_both, in_chromium, report_of
from helpers import arguments_of, bare, one_run

from perceptron_exp.sweeps.run import runs_of


def weights(page):
    return [float(page.input_value(f"#{name}")) for name in ("w1", "w2", "theta")]


def text(page, name):
    return page.inner_text(f"#{name}").replace("−", "-")


def centre(page, selector):
    page.locator("#plane").scroll_into_view_if_needed()
    box = page.eval_on_selector(selector, "element => element.getBoundingClientRect().toJSON()")
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def point(page, number):
    return centre(page, f"#points > :nth-child({number})")


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def type_into(page, name, value):
    page.focus(f"#{name}")
    page.keyboard.press("Control+a")
    page.keyboard.type(value)


def each_run(page, results):
    """Opens each, and gives its stored run."""
    for title in page.locator("#run option:enabled").all_inner_texts():
        page.select_option("#run", label=title)
        yield from runs_of(results._sweep, [int(re.match(r"Run (\d+)", title)[1])])


def final(row):
    return [*row["weights"], *row["thresholds"]]


@in_both
@pytest.mark.parametrize("is_trained", [False, True])
def test_each_step_is_that_of_the_trace(browser, is_trained):
    with report_of("experiment=negnevitsky", "trace=false", browser=browser) as (page, results):
        page.click("#restart" if is_trained else "#start")
        assert weights(page) == [0.3, -0.1, 0.2] and ("You are training" in text(page, "mode")) == is_trained
        for step in results.trace(0).itertuples():
            page.click("#forward")
            said = text(page, "step")
            assert weights(page) == [step.w1, step.w2, step.theta]
            assert f"epoch {step.epoch}, sample {step.sample}" in said and f"net {step.net:g}, e = {step.error}" in said
            assert f"({step.dw1:g}, {step.dw2:g})" in said if step.error else "no change" in said
        assert text(page, "errors") == "0 of 4 misclassified" and "Converged in 5 epochs." in said
        assert text(page, "counts") == updates_by_epoch(results)


def updates_by_epoch(results):
    return ", ".join(map(str, results.trace(0).groupby("epoch")["error"].agg(np.count_nonzero)))


@in_both
@pytest.mark.parametrize("seed", range(3))
def test_the_page_trains_as_the_engine_does(browser, seed):
    """Few digits make many ties, which float64 would get wrong."""
    rng = np.random.default_rng(seed)
    x = rng.integers(-9, 10, (7, 2)) / 10
    y = (x @ rng.normal(size=2) > 0.1) if seed else rng.integers(2, size=7)
    grid = itertools.product(["classic", "signed"], ["given", "shuffled", "shuffled_once"], ["true", "false"])
    axes = dict(zip(("rule", "order", "learn_theta"), zip(*grid)))
    choices = {"tie": [0, 1], "activation": ["step", "sign"], "alpha": [0.1, 0.3, 0.07], "seed": range(99)}
    axes |= {name: rng.choice(values, 12) for name, values in choices.items()}
    swept = [f"{name}={','.join(map(str, values))}" for name, values in axes.items()]
    data = ("dataset=points", f"dataset.x={x.tolist()}", f"dataset.y={y.astype(int).tolist()}")
    start = ("init=uniform", "init.digits=1", "theta=0.2", "max_epochs=60", f"zip=[{','.join(axes)}]")
    with report_of(*swept, *data, *start, browser=browser) as (page, results):
        outcomes = []
        for run in each_run(page, results):
            page.click("#restart")
            page.click("#end")
            if cycle := run.cycles and run.cycles[0]:
                assert f"with epoch {cycle.first_epoch}, and repeats after {cycle.period} epoch" in text(page, "cycle")
            page.click("#end", force=True)
            assert weights(page) == final(run.row) and text(page, "errors").startswith(f"{run.row['errors']} of 7")
            ending = "Converged in" if run.row["outcome"] == "converged" else "Not converged after"
            assert f"{ending} {run.row['epochs']} epoch" in text(page, "step")
            outcomes.append(run.row["outcome"])
    assert len(outcomes) == 12 and ("converged" if seed else "cycled") in outcomes


@in_both
def test_it_opens_on_what_the_table_says_whatever_the_rule(browser):
    data = (
        "dataset=iris",
        "dataset.classes=[versicolor,virginica]",
        "dataset.features=[3,4]",
        "dataset.standardize=true",
    )
    grid = ("rule=classic,averaged,pocket,batch,adaline", "dataset.test_fraction=0.3", "max_epochs=900", "bias=0")
    with report_of(*data, *grid, browser=browser) as (page, results):
        assert "petal_length (standardized)" in text(page, "name0") and text(page, "offset") == "b"
        for run in each_run(page, results):
            row = run.row
            assert weights(page) == [*row["weights"], -row["thresholds"][0]]
            held_out = round(30 * (1 - row["test_accuracy"]))
            assert text(page, "errors") == f"Misclassified: {row['errors']} of 70 training, {held_out} of 30 test"
            assert page.locator(".wrong").count() == row["errors"] + held_out
            assert ("This replays" in text(page, "mode")) == (row["rule"] != "classic")


@in_both
def test_edits_are_trained_undone_and_given_as_a_command(browser):
    with report_of("alpha=0.1", browser=browser) as (page, _):
        stored = weights(page)
        for name, value in (("w1", "0.7"), ("w2", "0.1"), ("theta", "0.8")):
            type_into(page, name, value)
        assert text(page, "errors") == "0 of 4 misclassified"  # 0.7 + 0.1 - 0.8 is 0
        assert "0.7·x1 + 0.1·x2 ≥ 0.8" in text(page, "equation")
        low, high = point(page, 1), point(page, 4)
        on_the_line = (high[0] + (high[0] - low[0]) / 14, (low[1] + high[1]) / 2)
        drag(page, on_the_line, ((low[0] + high[0]) / 2, on_the_line[1]))
        assert text(page, "errors") == "1 of 4 misclassified" and weights(page)[2] == pytest.approx(0.4, abs=0.02)
        drag(page, point(page, 3), (low[0] + 30, low[1]))
        assert text(page, "errors") == "0 of 4 misclassified"
        drag(page, centre(page, "#turn"), (low[0], on_the_line[1]))
        assert weights(page)[0] < 0 and text(page, "errors") == "4 of 4 misclassified"
        page.click("#add1")
        type_into(page, "alpha", "0.25")
        page.select_option("#rule", "signed")
        start, command = weights(page), text(page, "train")
        page.click("#epoch")
        after_one = weights(page)
        page.click("#play")
        page.locator("#step", has_text="Converged").wait_for(timeout=120_000)
        assert weights(page) == final(one_run(*arguments_of(command))) and text(page, "errors").startswith("0 of 5")
        assert after_one == final(one_run(*arguments_of(command), max_epochs=1)) != start
        page.click("#undo")
        assert weights(page) == after_one
        for _ in range(10):  # the epoch, the rule, alpha, the new point, three drags and three fields
            page.click("#undo")
        assert weights(page) == stored and "stored run" in text(page, "mode")
        assert page.get_attribute("#undo", "aria-disabled") == "true"


@in_both
def test_an_update_is_drawn_as_w_the_step_and_their_sum_and_a_cycle_is_marked(browser):
    with report_of("dataset=and,xor", "alpha=0.1", browser=browser) as (page, results):
        page.select_option("#run", index=1)
        assert text(page, "cycle") == "A cycle begins with epoch 8, and repeats after 1 epoch."
        page.fill("#scrub", "32")
        step = results.trace(1).iloc[31]
        assert text(page, "sum") == f"w (0, 0.1) + step ({step.dw1}, {step.dw2}) = ({step.w1}, {step.w2:g})"
        arrows = page.eval_on_selector_all(
            "#vectors .arrow",
            "all => all.map(({firstChild: line, lastChild: {points}}) =>"
            " [line.x1.baseVal.value, line.y1.baseVal.value, points[0].x, points[0].y])",
        )
        before, change, after = np.reshape(arrows, (3, 2, 2))
        assert np.allclose([before[0], before[1], change[1]], [after[0], change[0], after[1]])
        assert np.allclose(np.sign(after[1] - after[0]), [-1, 0]) and np.sign(before[1] - before[0]).tolist() == [0, -1]


@in_both
def test_a_line_out_of_view_is_located_and_followed_and_cannot_be_dragged_away(browser):
    with report_of(browser=browser) as (page, _):
        page.fill("#scrub", "4")
        assert text(page, "where") == "The line is out of view, past the upper right. It goes through (24.5, 24.5)."
        assert page.is_hidden("#line")
        page.check("#follow")
        assert page.is_visible("#line") and text(page, "where") == ""
        page.uncheck("#follow")
        page.click("#end")
        page.focus("#grip")
        for _ in range(60):
            page.keyboard.press("ArrowUp")
        assert page.is_visible("#line") and text(page, "errors") == "1 of 4 misclassified"


def tab_to(page, name, most):
    for _ in range(most):
        page.keyboard.press("Tab")
        if page.evaluate("name => document.activeElement.closest('#' + name) !== null", name):
            return
    pytest.fail(f"{name} is over {most} Tabs away")


@in_both
def test_the_keyboard_alone_edits_and_trains_among_many_points(browser):
    with report_of("dataset=clouds", "dataset.n=200", browser=browser) as (page, results):
        x = results.data(0)[["x1", "x2"]].to_numpy()
        tab_to(page, "play", 4)
        tab_to(page, "points", 10)
        page.keyboard.press("ArrowRight")
        assert x[0, 0] < float(page.input_value("#x1")) < x[0, 0] + 0.3
        tab_to(page, "point", 2)
        page.keyboard.press("ArrowDown")
        tab_to(page, "remove", 3)
        page.keyboard.press("Enter")
        tab_to(page, "restart", 8)
        page.keyboard.press("Enter")
        kept = bare(*arguments_of(text(page, "train"))).data(0)[["x1", "x2"]].to_numpy()
        assert np.array_equal(kept[1:], x[2:])
        for _ in range(20):
            page.keyboard.press("Shift+Tab")
            if page.evaluate("document.activeElement.id") == "end":
                page.keyboard.press("Enter")
        assert "Converged" in text(page, "step") and text(page, "errors") == "0 of 199 misclassified"


@in_chromium
def test_on_a_phone_a_point_is_dragged_and_a_swipe_beside_it_scrolls():
    with report_of(viewport={"width": 390, "height": 700}, has_touch=True, is_mobile=True) as (page, _):
        touch = page.context.new_cdp_session(page)

        def swipe(start, end):
            path = [[{"x": x, "y": y}] for x, y in np.linspace(start, end, 8)]
            for kind, points in zip(["touchStart", *["touchMove"] * 7, "touchEnd"], [*path, []]):
                touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

        start, end, scrolled = point(page, 4), point(page, 1), page.evaluate("scrollY")
        swipe(start, end)
        page.locator("#errors", has_text="1 of 4").wait_for()
        assert page.evaluate("scrollY") == scrolled
        empty = np.add(end, (60, -60))
        swipe(empty, empty - (0, 100))
        page.wait_for_function("before => scrollY > before + 50", arg=scrolled)


@in_chromium
def test_a_drawn_run_that_cannot_be_explored_is_named_and_the_page_stays_small():
    grid = ("dataset=clouds", "dataset.dim=2,3", "dataset.n=2000", "dataset.noise=0.2", "seed=range(8)", "plots.max=16")
    with report_of(*grid) as (page, results):
        titles = page.locator("#run option").all_inner_texts()
    assert len(titles) == 16 and "Run 8: it is not one line in a plane" in titles
    assert any("no room" in title for title in titles) and (results.folder / "report.html").stat().st_size < 2 * 10**6


@in_both
def test_each_part_of_the_data_is_counted_apart_and_a_refused_number_is_marked(browser):
    parts = ("dataset.n=100", "dataset.validation_fraction=0.2", "dataset.test_fraction=0.3")
    with report_of("dataset=moons", *parts, "rule=classic,adaline", "alpha=0.001", browser=browser) as (page, results):
        for run in each_run(page, results):
            assert re.fullmatch(r".*: \d+ of 56 training, \d+ of 14 validation, \d+ of 30 test", text(page, "errors"))
            assert text(page, "tally").startswith("Mistakes" if run.row["rule"] == "classic" else "Updates")
        type_into(page, "alpha", "-1")
        assert page.get_attribute("#alpha", "aria-invalid") == "true" and "This replays" in text(page, "mode")
