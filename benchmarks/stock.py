"""The competent ordinary script: Hydra's basic sweeper, a NumPy loop, batched MLflow calls and a PNG for each run."""

import hydra
import mlflow
import numpy as np
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig

X, T = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], float), np.array([0, 0, 0, 1])
ConfigStore.instance().store("config", {"alpha": 0.01, "theta": 0.5, "max_epochs": 100, "seed": 0, "plots": True})


def train(config):
    w, theta = np.random.default_rng(config.seed).uniform(-0.5, 0.5, 2), config.theta
    alpha, epochs, updates, wrong = config.alpha, 0, 0, 1
    while wrong and epochs < config.max_epochs:
        epochs, wrong = epochs + 1, 0
        for x, t in zip(X, T):
            if e := t - int(w @ x >= theta):
                w, theta, wrong = w + alpha * e * x, theta - alpha * e, wrong + 1
        updates += wrong
    return {"converged": not wrong, "epochs": epochs, "updates": updates, "w1": w[0], "w2": w[1], "threshold": theta}


def draw(result, path):
    from matplotlib import pyplot

    figure, ax = pyplot.subplots(figsize=(6, 6))
    ax.scatter(*X.T, c=T)
    ends = np.array([-0.5, 1.5])
    ax.plot(ends, (result["threshold"] - result["w1"] * ends) / result["w2"])
    figure.savefig(path)
    pyplot.close(figure)


@hydra.main(None, "config", "1.3")
def main(config):
    result = train(config)
    mlflow.set_tracking_uri("sqlite:///stock.db")
    mlflow.set_experiment("stock")
    with mlflow.start_run():
        mlflow.log_params(dict(config))
        mlflow.log_metrics({name: float(value) for name, value in result.items()})
        if config.plots:
            path = f"{HydraConfig.get().runtime.output_dir}/boundary.png"
            draw(result, path)
            mlflow.log_artifact(path)
    print(result)


if __name__ == "__main__":
    main()
