# Every record of the real captures, under both rule sets. The captures are not part of the repository.
if [ -d ../shared ]; then
    python3 -B ../shared/tools/conformance.py target/release/librocprof_trace_decoder.so
else
    echo "no ../shared beside the checkout: skipped"
fi
