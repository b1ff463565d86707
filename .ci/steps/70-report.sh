# The report in headless Chromium, and the Perfetto export against Perfetto's own protobuf definitions.
need_packages chromium
pip install -q playwright perfetto protobuf
# This also writes the simulated run with markers that the tests below read.
cargo test -q -p wavelens --test report
pytest -q tests/report
