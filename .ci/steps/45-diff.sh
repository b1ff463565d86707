# `diff --exact` beside AMD's diff.py, where that lies beside the checkout.
pytest -q tests/diff
