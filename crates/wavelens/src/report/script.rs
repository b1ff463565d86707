//! The page's script: the modules in `page/`, joined into one.

/// A module may use those before it as it loads, and any other later.
const MODULES: &[&str] = &[
    include_str!("page/format.js"),
    include_str!("page/dom.js"),
    include_str!("page/canvas.js"),
    include_str!("page/columns.js"),
    include_str!("page/terms.js"),
    include_str!("page/data.js"),
    include_str!("page/place.js"),
    include_str!("page/kernels.js"),
    include_str!("page/lists.js"),
    include_str!("page/sheet.js"),
    include_str!("page/dispatch.js"),
    include_str!("page/answer.js"),
    include_str!("page/findings.js"),
    include_str!("page/gutter.js"),
    include_str!("page/listing.js"),
    include_str!("page/inspector.js"),
    include_str!("page/source.js"),
    include_str!("page/viewport.js"),
    include_str!("page/strips.js"),
    include_str!("page/lanes.js"),
    include_str!("page/waves.js"),
    include_str!("page/timeline.js"),
    include_str!("page/analysis.js"),
    include_str!("page/occupancy.js"),
    include_str!("page/breakdown.js"),
    include_str!("page/tables.js"),
    include_str!("page/roofline.js"),
    include_str!("page/metrics.js"),
    include_str!("page/activity.js"),
    include_str!("page/application.js"),
    include_str!("page/verdicts.js"),
    include_str!("page/aligned.js"),
    include_str!("page/diff.js"),
    include_str!("page/ranking.js"),
    include_str!("page/about.js"),
    include_str!("page/main.js"),
];

/// The modules as one, without what they import from and export to each other. A page cannot load modules from itself.
pub fn joined() -> String {
    let mut script = String::new();
    let mut is_in_import = false;
    for line in MODULES.iter().flat_map(|module| module.lines()) {
        if is_in_import || line.starts_with("import ") {
            is_in_import = !line.ends_with(';');
        } else {
            script.push_str(line.strip_prefix("export ").unwrap_or(line));
            script.push('\n');
        }
    }
    script
}
