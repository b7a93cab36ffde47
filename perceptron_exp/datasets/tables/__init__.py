"""Users' tables. Each format becomes a `Sheet`, and `read.py` takes every sheet to a `Dataset` in the same way.

Where a wrong guess would change the result, the reader decides on clear evidence and says so, or refuses and names
the key that settles it.
"""
