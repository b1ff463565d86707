# The fuzz targets are outside the workspace, so nothing else compiles them. They are checked with the workspace's
# versions and profile and in its target folder, which already holds many of their dependencies.
cp Cargo.lock fuzz/Cargo.lock
cargo check --manifest-path fuzz/Cargo.toml --target-dir target --config profile.dev.debug=false
