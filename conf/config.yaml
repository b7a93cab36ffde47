defaults:
  - _self_
  - dataset: and
  - init: zeros
  - rule: classic
  - experiment: null
  - override hydra/sweeper: perceptron
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

alpha: 0.01        # learning rate, above 0
theta: auto        # starting threshold: 0.5 on truth tables, else 0; null lets init draw it; a list, one for each neuron
bias: null         # in place of theta: b = -theta, and tables and figures then speak of b
learn_theta: true  # false keeps it fixed
max_epochs: 100
max_updates: null  # stop right after that many
decay: 0.0         # the step of epoch k is alpha / (1 + decay * (k - 1))
seed: 0            # drives the sample order; dataset.seed and init.seed follow it unless set
order: auto        # given, shuffled, shuffled_once or random_mistake; auto shuffles a table that is sorted by class
activation: step   # or sign: outputs and targets are -1 and +1
tie: 1             # the class at net = 0
arithmetic: auto   # exact decimals where possible; or float64, to match a plain program bit for bit

dataset:           # every dataset has these, beside its own keys
  seed: ${seed}
  products: false     # add xi*xj for every pair of inputs
  degree: 1           # add all monomials up to this degree
  standardize: false  # to mean 0 and deviation 1, fitted on the training rows
  test_fraction: 0.0  # share of rows held out for test_accuracy
  folds: null         # or cross-validation: this many runs for each seed
  fold: null          # only this one of them, from 0
  validation_fraction: 0.0  # share of the training rows held out for validation_accuracy
  stratify: true      # both parts of a split keep the shares of the classes

rule:
  kind: classic    # the rule that an option builds on, unless it names another

# The rest shapes no result, and cannot be swept.
name: null         # goes into the names of the folder and the MLflow run; any verb takes it for FOLDER
zip: null          # swept keys that advance together: [dataset.dim, dataset.n]
trace: false       # print every step of every run
threads: null      # null is every usable core

mlflow:
  enabled: true
  uri: null        # null is MLFLOW_TRACKING_URI, or else outputs/mlflow.db
  experiment: null # null is MLFLOW_EXPERIMENT_NAME, or else perceptron
  tags: null       # {course: ml, week: 2}
  max_runs: 10000  # above this, the child runs are the summary's rows

curves:
  points: 0        # record every run at this many moments
  by: epochs       # or updates, or samples

plots:
  max: 12          # decision boundaries to draw

report:
  enabled: true
  diagnose: 100    # the budget for solves that would far outlast their training; 0 solves nothing at all
  text: null       # in a study: a line that says what it shows
  chart: null      # and its own chart, in the words of the plot verb
  known: null      # and answers to print beside ours
  source: null     # and where they are from

hydra:
  mode: MULTIRUN   # a single run is a sweep of one
  job:
    name: perceptron_exp
    chdir: false
  output_subdir: null
  sweep:
    dir: outputs   # gives each sweep a new folder inside; any other path is the sweep's folder itself
  help:
    template: |
      Experiments with Rosenblatt's perceptron.

        python -m perceptron_exp [-m] [key=value ...]   one run or a sweep
        python -m perceptron_exp show [FOLDER] --run N  one run, step by step
        python -m perceptron_exp plot [FOLDER] x=K y=M  any measure against any setting
        python -m perceptron_exp compare [FOLDER] KEY   paired differences, with intervals
        python -m perceptron_exp predict --run N FILE   classify the rows of a file
        python -m perceptron_exp list                   the sweeps, and what each found
        python -m perceptron_exp report [FOLDER]        rebuild the report, with files for papers
        python -m perceptron_exp resume [FOLDER]        finish an interrupted sweep
        python -m perceptron_exp verify [FOLDER]        rerun a sweep and compare every bit
        python -m perceptron_exp repeat [FOLDER]        run a sweep again, into a new folder
        python -m perceptron_exp ui                     serve the MLflow UI

      Sweep with alpha=0.01,0.1 or "seed=range(100)" or "alpha=logspace(0.001,1,7)".
      Hydra's own flags are under --hydra-help.

      == Groups (group=option) ==

      $APP_CONFIG_GROUPS
      == Settings (key=value) ==

      $CONFIG
