"""The least-squares fit of one vector by a changing set of others, kept as a QR factorisation."""

import math
from typing import NamedTuple

import numpy as np

from perceptron_exp.compiling import inlined
from perceptron_exp.compiling.simd import dot_by_eights


class Basis(NamedTuple):
    """For up to K members of length M, of which the caller counts how many are in use."""

    units: np.ndarray  # (K, M): orthonormal, and spanning the members
    members: np.ndarray  # (K, K): each member in terms of the units up to its own: the triangle, transposed
    fitted: np.ndarray  # (K,): the fitted vector in terms of the units
    residual: np.ndarray  # (M,): what is left of it
    spare: np.ndarray  # (K,)

    @classmethod
    def blank(cls, most: int, length: int) -> "Basis":
        return cls(np.zeros((most, length)), np.zeros((most, most)), np.zeros(most), np.zeros(length), np.zeros(most))


@inlined
def dot(a: np.ndarray, b: np.ndarray) -> float:
    """Over the length of b."""
    if b.size >= 8:
        return dot_by_eights(a, b)
    total = 0.0
    for j in range(b.size):
        total += a[j] * b[j]
    return total


@inlined
def add_multiple(target: np.ndarray, factor: float, source: np.ndarray) -> None:
    for j in range(target.size):
        target[j] += factor * source[j]


@inlined
def project_out(vector: np.ndarray, basis: Basis, count: int, taken: np.ndarray) -> None:
    """Gram and Schmidt: take from the vector its part along each unit, and add that part's size to `taken`."""
    for k in range(count):
        basis.spare[k] = dot(basis.units[k], vector)
    for k in range(count):
        add_multiple(vector, -basis.spare[k], basis.units[k])
        taken[k] += basis.spare[k]


@inlined
def add_member(basis: Basis, count: int) -> bool:
    """Take in the vector that has been written to units[count]. False if the others span it, as far as can be told."""
    unit, member = basis.units[count], basis.members[count]
    for k in range(count):
        member[k] = 0.0
    whole = left = dot(unit, unit)
    for _ in range(2):  # if most of the vector cancels, rounding leaves the rest askew; a second pass mends that
        before = left
        project_out(unit, basis, count, member)
        left = dot(unit, unit)
        if left > 0.01 * before:
            break
    if not left > 1e-28 * whole:
        return False
    member[count] = math.sqrt(left)
    shrink = 1 / member[count]
    for j in range(unit.size):
        unit[j] *= shrink
    basis.fitted[count] = dot(unit, basis.residual)
    add_multiple(basis.residual, -basis.fitted[count], unit)
    return True


@inlined
def drop_member(basis: Basis, count: int, position: int) -> None:
    """The later members move up. Each then reaches one unit too far, which a rotation of two units undoes."""
    units, members, fitted = basis.units, basis.members, basis.fitted
    for k in range(position, count - 1):
        for j in range(k + 2):
            members[k, j] = members[k + 1, j]
    for k in range(position, count - 1):
        length = math.sqrt(members[k, k] ** 2 + members[k, k + 1] ** 2)
        cos, sin = members[k, k] / length, members[k, k + 1] / length
        for later in range(k, count - 1):
            a, b = members[later, k], members[later, k + 1]
            members[later, k], members[later, k + 1] = cos * a + sin * b, cos * b - sin * a
        first, second = units[k], units[k + 1]
        for j in range(first.size):
            first[j], second[j] = cos * first[j] + sin * second[j], cos * second[j] - sin * first[j]
        fitted[k], fitted[k + 1] = cos * fitted[k] + sin * fitted[k + 1], cos * fitted[k + 1] - sin * fitted[k]
    add_multiple(basis.residual, fitted[count - 1], units[count - 1])


@inlined
def solve(basis: Basis, count: int, factors: np.ndarray) -> None:
    """The multiple of each member in the fit."""
    for k in range(count):
        factors[k] = basis.fitted[k]
    for k in range(count - 1, -1, -1):
        factors[k] /= basis.members[k, k]
        add_multiple(factors[:k], -factors[k], basis.members[k])
