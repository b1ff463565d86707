# The crates as they would be published, used from outside the checkout and without default features: the examples
# must explain a trace, and nothing of the command line may be compiled.
cargo package --workspace --locked --no-verify --allow-dirty --quiet
checkout=$PWD
outside=$(mktemp -d)
trap 'rm -r "$outside"' EXIT
cd "$outside"

mkdir -p src/bin packages
cp "$checkout"/crates/wavelens/examples/{bottlenecks,longest_stalls}.rs src/bin
cp "$checkout/Cargo.lock" .
cat >Cargo.toml <<'END'
[package]
name = "outside"
edition = "2024"

[dependencies]
wavelens = { version = "*", default-features = false }

[profile.dev]
debug = false

[patch.crates-io]
END
tree=$(cargo tree --manifest-path "$checkout/Cargo.toml" -p wavelens -e normal --prefix none)
for name in $(grep -o '^wavelens[a-z-]*' <<<"$tree" | sort -u); do
    mkdir "packages/$name"
    tar xzf "$checkout/target/package/$name"-[0-9]*.crate -C "packages/$name" --strip-components 1
    echo "$name = { path = \"packages/$name\" }" >>Cargo.toml
done

cargo build --quiet --target-dir "$checkout/target"
if cargo tree --prefix none | grep -E '^(clap|libsqlite3-sys|parquet) '; then
    echo "error: the library alone needs these" >&2
    exit 1
fi
"$checkout/target/release/wavelens" demo -o run >/dev/null
"$checkout/target/debug/bottlenecks" run | grep 'cycles: '
"$checkout/target/debug/longest_stalls" run | grep 'cycles at s_waitcnt'
