"""The printed links, judged by what is on the screen."""

import os
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from browsers import in_chromium, new_page
from helpers import NO_FIGURES, answers, arguments_of, cli, free_port, posix_only, start, wait_for
from sqlalchemy import make_url

from perceptron_exp.tracking.target import Target

pytestmark = posix_only
# The text of each cell that lies wholly inside the table's window, row by row.
IN_VIEW = """() => {
  const window = document.querySelector('.ag-root').getBoundingClientRect(), rows = [];
  for (const cell of document.querySelectorAll('.ag-row .ag-cell')) {
    const box = cell.getBoundingClientRect();
    if (box.right <= window.right && box.bottom <= window.bottom)
      (rows[cell.closest('.ag-row').getAttribute('row-index')] ??= {})[cell.getAttribute('col-id')] = cell.innerText;
  }
  return rows;
}"""


def link(printed, label):
    return printed.partition(label)[2].split()[0]


def on_screen(address, *columns):
    with new_page(viewport={"width": 1366, "height": 768}) as page:
        server = address.partition("/#")[0]
        page.route(lambda url: not url.startswith(server), lambda route: route.abort())
        page.route("**/assistant/**", lambda route: route.abort())  # it would have the server look for language models
        page.goto(address)
        page.wait_for_selector(f".ag-row [col-id*='{columns[-1]}']", timeout=90_000)
        page.wait_for_timeout(1000)  # the columns take their widths once the rows are there
        rows = page.evaluate(IN_VIEW)
    named = [{key.partition("`")[2].rstrip("`"): text.split("\n")[-1] for key, text in row.items()} for row in rows]
    return [[row.get(column) for column in columns] for row in named]


@contextmanager
def serving(*arguments, **options):
    with start(*arguments, "--port", free_port(), **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def until_ready(process):
    return "".join(iter(lambda: process.stdout.readline().replace("Ctrl-C stops the server.\n", ""), ""))


README_RUNS = [["alpha=0.01", "converged", "18", "0.17", "0.17"], ["alpha=0.1", "converged", "3", "0.2", "0.2"]]
COLUMNS = ("Run Name", "outcome", "epochs", "w1", "w2")


@in_chromium
def test_the_printed_command_opens_on_its_sweep_from_anywhere_and_ends_with_its_terminal(tmp_path_factory):
    printed = cli("-m", "alpha=0.01,0.1", "name=first", *NO_FIGURES).stdout
    cli("dataset=xor", "seed=range(300)", "name=later", *NO_FIGURES)
    command = arguments_of(printed.partition("Open it with:")[2])
    with serving(*command, cwd=tmp_path_factory.mktemp("elsewhere")) as process:
        links = until_ready(process)
        assert on_screen(link(links, "Its runs:"), *COLUMNS) == README_RUNS
        sweeps = on_screen(link(links, "All sweeps:"), "Run Name", "runs")
        assert sweeps == [["later", "300"], ["first", "2"]]
        process.send_signal(signal.SIGHUP)
        wait_for(lambda: not answers(link(links, "Its runs:").partition("/#")[0] + "/health"), 30)


@in_chromium
def test_a_sweep_on_a_server_prints_the_links_itself(server):
    logging = (f"mlflow.uri={server}", "mlflow.experiment=links", *NO_FIGURES)
    printed = cli("alpha=0.01,0.1", "name=first", *logging).stdout
    summarized = cli("dataset=and,xor", "seed=range(3)", "mlflow.max_runs=2", *logging).stdout
    assert on_screen(link(printed, "Its runs:"), *COLUMNS) == README_RUNS
    assert on_screen(link(summarized, "Its runs:"), "Run Name", "outcome") == [
        ["summary of 3 runs: dataset=and", "converged"],
        ["summary of 3 runs: dataset=xor", "cycled"],
    ]
    assert link(cli("ui", "first").stdout, "Its runs:") == link(printed, "Its runs:")
    assert link(cli("ui").stdout, "Its runs:") == link(summarized, "Its runs:")


def test_the_printed_command_asks_for_the_password_of_postgresql(postgres):
    printed = cli(*NO_FIGURES, f"mlflow.uri={postgres}").stdout
    command, password = arguments_of(printed.partition("Open it with:")[2]), postgres.split(":")[2].split("@")[0]
    assert password not in printed and "Give the URI again" in cli(*command, status=1, stdin=subprocess.DEVNULL).stderr
    keyboard, terminal = os.openpty()
    with serving(*command, stdin=terminal, start_new_session=True) as process:
        assert process.stderr.read(len("Password for")) == "Password for"
        os.write(keyboard, f"{password}\n".encode())
        assert answers(link(until_ready(process), "Its runs:"))


@pytest.mark.parametrize(("words", "says"), [(["nowhere"], "not a sweep folder"), (["bare"], "not logged to MLflow")])
def test_a_folder_without_runs_in_mlflow_is_refused(words, says):
    cli("name=bare", "mlflow.enabled=false", *NO_FIGURES)
    assert says in cli("ui", *words, status=1).stderr


def test_a_password_may_hold_an_at_sign():
    target = Target.of("postgresql://ada:p@ss@db.example/runs", Path("outputs"))
    assert (make_url(target.uri).password, make_url(target.uri).host) == ("p@ss", "db.example")
    assert target.shown == "postgresql://ada:***@db.example/runs"
