//! What the profilers' file names say.

use std::borrow::Cow;
use std::path::Path;

use wavelens_core::paths::has_extension;

/// A file's name without its extension, and without `.gz`.
pub fn stem(path: &Path) -> Cow<'_, str> {
    let stem = path.file_stem().unwrap_or_default();
    let inner = Path::new(stem).file_stem().filter(|_| has_extension(path, &["gz"]));
    inner.unwrap_or(stem).to_string_lossy()
}

/// The text before the last `separator` and the number after it.
fn split_number<'a>(text: &'a str, separator: &str) -> Option<(&'a str, u64)> {
    let (before, digits) = text.rsplit_once(separator)?;
    Some((before, digits.parse().ok()?))
}

/// What tells one dispatch from the others of its process.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DispatchId {
    /// The dispatch's number.
    pub number: u64,
    /// The GPU's handle, which differs from run to run.
    pub agent: String,
}

impl DispatchId {
    /// Agent 0 and dispatch 1, for files whose names do not say.
    pub fn unnamed() -> Self {
        Self { number: 1, agent: "0".to_owned() }
    }

    /// From `ui_output_agent_<agent>_dispatch_<number>`, with anything before it.
    pub fn of_output(stem: &str) -> Option<Self> {
        let stem = stem.to_ascii_lowercase();
        let (agent, number) = split_number(stem.split_once("ui_output_agent_")?.1, "_dispatch_")?;
        Some(Self { number, agent: agent.to_owned() })
    }

    /// The name that rocprofv3 gives the viewer folder.
    pub fn folder_name(&self) -> String {
        format!("ui_output_agent_{}_dispatch_{}", self.agent, self.number)
    }

    /// The name that rocprofv3 gives the stats CSV.
    pub fn stats_name(&self) -> String {
        format!("stats_{}.csv", self.folder_name())
    }
}

/// The name of a trace file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TraceName {
    /// What the files of one process begin with; under rocprofv2, the kernel's name.
    pub prefix: String,
    /// Agent 0 and dispatch 1 where the name has none.
    pub id: DispatchId,
    /// The shader engine.
    pub engine: Option<u32>,
    /// Whether it is a name of rocprofv2.
    pub names_kernel: bool,
}

impl TraceName {
    /// Reads `<prefix>_<agent>_shader_engine_<engine>_<dispatch>` or rocprofv2's `<kernel>_v<dispatch>_se<engine>`.
    pub fn of(stem: &str) -> Self {
        Self::of_rocprofv3(stem).or_else(|| Self::of_rocprofv2(stem)).unwrap_or_else(|| Self {
            prefix: String::new(),
            id: DispatchId::unnamed(),
            engine: None,
            names_kernel: false,
        })
    }

    fn of_rocprofv3(stem: &str) -> Option<Self> {
        let (rest, number) = split_number(stem, "_")?;
        let (rest, engine) = split_number(rest, "_shader_engine_")?;
        let (prefix, agent) = split_number(rest, "_").unwrap_or((rest, 0));
        let id = DispatchId { number, agent: agent.to_string() };
        Some(Self { prefix: prefix.to_owned(), id, engine: engine.try_into().ok(), names_kernel: false })
    }

    fn of_rocprofv2(stem: &str) -> Option<Self> {
        let (rest, engine) = split_number(stem, "_se")?;
        let (kernel, number) = split_number(rest, "_v").unwrap_or((rest, 1));
        let id = DispatchId { number, ..DispatchId::unnamed() };
        Some(Self { prefix: kernel.to_owned(), id, engine: engine.try_into().ok(), names_kernel: true })
    }
}

/// The name of a code object file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ObjectName {
    /// The process's prefix, if rocprofv3 named the file.
    pub prefix: Option<String>,
    /// The id by which traces refer to it.
    pub id: Option<u64>,
}

impl ObjectName {
    /// Reads `<prefix>_<processor>_code_object_id_<id>`, or any name that ends in `_<id>`.
    pub fn of(stem: &str) -> Self {
        let prefix = stem.split_once("_code_object_id_").and_then(|(start, _)| start.rsplit_once('_'));
        let id = split_number(stem, "_").map(|(_, id)| id).filter(|id| *id != 0);
        Self { prefix: prefix.map(|(prefix, _)| prefix.to_owned()), id }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_give_their_parts() {
        let trace = TraceName::of("my_run_26423_shader_engine_11_5");
        assert_eq!((&*trace.prefix, trace.engine), ("my_run", Some(11)));
        assert_eq!(Some(trace.id), DispatchId::of_output("stats_ui_output_agent_26423_dispatch_5"));
        let old = TraceName::of("add_kernel_v2_se7");
        assert_eq!((&*old.prefix, old.id.number, old.engine, old.names_kernel), ("add_kernel", 2, Some(7), true));
        assert_eq!(
            ObjectName::of("my_run_gfx942_code_object_id_3"),
            ObjectName { prefix: Some("my_run".into()), id: Some(3) }
        );
        assert_eq!(ObjectName::of("kernel"), ObjectName { prefix: None, id: None });
    }
}
