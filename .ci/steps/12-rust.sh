cargo test --workspace --locked

# The tests that read real captures are ignored by default.
if [ -d ../shared ]; then
    cargo test --workspace --locked --tests -- --ignored
else
    echo "no ../shared beside the checkout: skipped the Rust tests of real captures"
fi

cargo build --release --locked
