# The report in headless Chromium, and the Perfetto export against Perfetto's own protobuf definitions.
need_packages chromium
pip install -q playwright perfetto protobuf
pytest -q tests/report
