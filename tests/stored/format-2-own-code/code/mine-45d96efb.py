def hinge(net, target, kappa=1.0):
    return target if target * net < kappa else 0.0


def stripes(rng, n=12):
    x = rng.uniform(-1, 1, (n, 2)).round(2)
    return x, x[:, 0] > x[:, 1]
