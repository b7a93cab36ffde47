# Every weight starts at 0.
kind: zeros
