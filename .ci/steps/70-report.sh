# The report in headless Chromium and Firefox, and the Perfetto export against Perfetto's own protobuf definitions.
pytest -q tests/report
