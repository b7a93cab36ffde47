"""From overrides and YAML to a plan, and launchers. The only package that imports Hydra."""
