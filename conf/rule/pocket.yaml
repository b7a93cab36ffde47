# Return the visited weights with the fewest training errors, the earliest of equals.
keep: best
