# The report's JavaScript: each module, then the one that the page makes of them, in which no name may come twice.
npx eslint crates
npx prettier --check crates/wavelens/src/report/page/*.js
target/release/wavelens demo -o target/ci/demo >/dev/null
target/release/wavelens report target/ci/demo -o target/ci/demo.html >/dev/null
sed -n '/<script type="module">/,/<\/script>/p' target/ci/demo.html | sed 's/<\/\?script[^>]*>//' | node --input-type=module --check
