//! What the files of a run say of its GPU: its agents, and rocprofiler-compute's `sysinfo.csv` and `roofline.csv`.

use std::io;
use std::path::Path;

use rustc_hash::FxHashMap;
use wavelens_core::paths::folder_of;
use wavelens_core::{Diagnostic, DiagnosticKind, Error, Input, files_in};
use wavelens_gpu::StatedDevice;

use crate::delimited::{Header, Reader, Row};
use crate::find::run_at;
use crate::group::prefix_of;
use crate::halt::Halt;
use crate::model::{Agent, AgentId, AgentKind};
use crate::totals::{gpus_called, within_limit};
use crate::{Run, Tables};

const SYSINFO: &str = "sysinfo.csv";
const ROOFLINE: &str = "roofline.csv";
/// The names of the column of `sysinfo.csv` that names the processor.
const PROCESSOR: &[&str] = &["gpu_arch", "gpu_soc"];

pub(crate) fn is_machine_file(input: &Input) -> bool {
    [SYSINFO, ROOFLINE].contains(&input.lower_name().as_str())
}

/// What rocprofiler-compute has noted of the machine beside a run.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Machine {
    /// From `sysinfo.csv`.
    pub device: Option<StatedDevice>,
    /// From `roofline.csv`: those of the asked ceilings that were measured on its first device, in GB/s or GFLOP/s.
    pub ceilings: Vec<(&'static str, f64)>,
    /// What could not be read of them.
    pub findings: Vec<Diagnostic>,
}

impl Tables {
    /// The files that describe a machine, and hold no records.
    pub fn machine_files(&self) -> impl Iterator<Item = &Path> {
        self.machine_files.iter().map(Input::path)
    }

    /// Reads the nearest of those files in or above the run's folder. `ceilings` are columns of `roofline.csv`.
    pub fn machine_of(&self, run: &Run, ceilings: &[&'static str]) -> Machine {
        let mut machine = Machine::default();
        if let Some(input) = self.machine_file(run, SYSINFO) {
            machine.device = first_row(&input, PROCESSOR, &mut machine.findings, read_device);
        }
        if let Some(input) = self.machine_file(run, ROOFLINE) {
            let read = first_row(&input, ceilings, &mut machine.findings, |cells| read_ceilings(cells, ceilings));
            machine.ceilings = read.unwrap_or_default();
        }
        machine
    }

    fn machine_file(&self, run: &Run, name: &str) -> Option<Input> {
        let first = &run.passes.first()?.files.first()?.input;
        let folder = folder_of(first.path());
        let candidates = self.machine_files.iter().filter(|input| input.lower_name() == name);
        let above = candidates.filter(|input| folder.starts_with(folder_of(input.path())));
        match above.max_by_key(|input| input.path().iter().count()) {
            None if is_named_on_disk(first) => {
                files_in(folder, first.monitor(), &|input| input.lower_name() == name).into_iter().next()
            }
            nearest => nearest.cloned(),
        }
    }
}

/// Whether the user gave the file by itself, so that those beside it have not been looked at.
fn is_named_on_disk(input: &Input) -> bool {
    input.is_named() && input.bytes().is_none()
}

/// The cells of one row, by the names of their columns.
struct Cells<'a> {
    header: &'a Header,
    row: Row<'a>,
    faults: Vec<String>,
}

impl Cells<'_> {
    fn text(&self, names: &[&str]) -> String {
        const LONGEST: usize = 100;
        let column = self.header.find_any(names);
        column.map_or(String::new(), |column| self.row.text(column).chars().take(LONGEST).collect())
    }

    /// The column of a number, unless it holds what Python writes for none.
    fn column(&self, names: &[&str]) -> Option<usize> {
        let is_placeholder = ["n/a", "na", "nan"].contains(&self.text(names).to_ascii_lowercase().as_str());
        self.header.find_any(names).filter(|_| !is_placeholder)
    }

    fn count(&mut self, names: &[&str]) -> Option<u64> {
        let count = self.row.integer(self.column(names)?);
        known(count.map_err(|damage| self.faults.push(damage.message)).ok()?)
    }

    fn real(&mut self, names: &[&str]) -> Option<f64> {
        let real = self.row.real(self.column(names)?);
        real.map_err(|damage| self.faults.push(damage.message)).ok()?.filter(|real| *real > 0.0)
    }
}

/// The profilers write 0 for what they do not know.
fn known(number: Option<u64>) -> Option<u64> {
    number.filter(|number| *number > 0)
}

/// What `read` makes of the first row of a table that has a column of `signs`. What goes wrong is added to `findings`.
fn first_row<T>(
    input: &Input,
    signs: &[&str],
    findings: &mut Vec<Diagnostic>,
    read: impl Fn(&mut Cells<'_>) -> T,
) -> Option<T> {
    let mut result = None;
    let outcome = open(input, signs).and_then(|reader| {
        let header = reader.header().clone();
        reader.for_each_row(|row| {
            let row = row?;
            let mut cells = Cells { header: &header, row, faults: Vec::new() };
            result = Some(read(&mut cells));
            for fault in cells.faults {
                let fault = Diagnostic::new(DiagnosticKind::UnreadableFile, fault + "; the value is left out");
                findings.push(fault.at(input.path(), Some(row.line())));
            }
            Err(Halt::Asked)
        })
    });
    let cause = match outcome {
        Err(Halt::Asked) => return result,
        Err(Halt::Failed(cause)) => cause,
        Ok(()) => "it has no rows".to_owned(),
    };
    findings.push(Diagnostic::new(DiagnosticKind::UnreadableFile, cause + "; it is left out").at(input.path(), None));
    None
}

fn open(input: &Input, signs: &[&str]) -> Result<Reader<Box<dyn io::Read + Send>>, Halt> {
    let reader = Reader::open(input.open_unpacked()?, &["command"], |header| header.find_any(signs).is_some())?;
    reader.ok_or_else(|| Halt::Failed("no line near its top has the names of its columns".into()))
}

fn read_device(cells: &mut Cells<'_>) -> StatedDevice {
    let channels = cells.count(&["num_hbm_channels", "num_memory_channels"]);
    let processor = cells.text(PROCESSOR).to_ascii_lowercase();
    // A channel moves 32 bytes a cycle: 128 bits twice before gfx942, and 64 bits four times since.
    let channel_bits = if matches!(&*processor, "gfx908" | "gfx90a") { 128 } else { 64 };
    let memory_partition = cells.text(&["memory_partition"]).to_ascii_uppercase();
    StatedDevice {
        product_name: cells.text(&["gpu_model", "name"]),
        device_id: cells.count(&["gpu_chip_id", "chip_id"]),
        compute_units: cells.count(&["cu_per_gpu", "numCU"]),
        dies: cells.count(&["num_xcd"]),
        clock_mhz: cells.count(&["max_sclk", "sclk"]),
        wave_slots: cells.count(&["max_waves_per_cu"]),
        shader_engines: cells.count(&["se_per_gpu", "numSE"]),
        scalar_caches: cells.count(&["sqc_per_gpu", "numSQC"]),
        memory_bus_bits: channels.filter(|_| processor.starts_with("gfx9")).map(|n| n.saturating_mul(channel_bits)),
        memory_clock_mhz: cells.count(&["max_mclk", "mclk"]),
        memory_gb_per_s: cells.real(&["hbm_bw"]),
        has_divided_memory: memory_partition.starts_with("NPS") && memory_partition != "NPS1",
        processor,
    }
}

fn read_ceilings(cells: &mut Cells<'_>, names: &[&'static str]) -> Vec<(&'static str, f64)> {
    names.iter().filter_map(|name| Some((*name, cells.real(&[name])?))).collect()
}

fn device_of(gpu: &Agent) -> StatedDevice {
    let hardware = &gpu.hardware;
    StatedDevice {
        processor: gpu.name.clone(),
        product_name: gpu.product_name.clone(),
        device_id: known(hardware.device_id),
        compute_units: known(gpu.compute_units),
        dies: known(hardware.dies),
        clock_mhz: known(hardware.clock_mhz),
        wave_slots: known(hardware.wave_slots),
        shader_engines: known(hardware.shader_engines),
        memory_bus_bits: known(hardware.memory_bus_bits),
        memory_clock_mhz: known(hardware.memory_clock_mhz),
        ..StatedDevice::default()
    }
}

impl Run {
    /// What its agents say of its GPUs. That is nothing if they are of several models.
    pub fn stated_gpu(&self) -> Result<StatedDevice, Error> {
        Ok(model_called(&self.agents_or_those_beside()?, None))
    }

    /// Its agents, or if its file was given by itself, those of the files beside that.
    pub fn agents_or_those_beside(&self) -> Result<Vec<Agent>, Error> {
        let agents = self.agents()?;
        let first = self.passes.first().and_then(|pass| pass.files.first());
        let Some(first) = first.filter(|first| agents.is_empty() && is_named_on_disk(&first.input)) else {
            return Ok(agents);
        };
        let whole = run_at(folder_of(first.path()), &prefix_of(first.path()).0, first.input.monitor());
        Ok(whole.and_then(|run| run.agents().ok()).unwrap_or_default())
    }
}

/// Numbers the models of the GPUs that a run's dispatches name, in the order in which they come.
pub(crate) struct Gpus<'a> {
    run: &'a Run,
    /// Read when they are first needed, which for JSON takes a pass over the file.
    agents: Option<Vec<Agent>>,
    numbers: FxHashMap<Option<AgentId>, usize>,
    models: Vec<StatedDevice>,
}

impl<'a> Gpus<'a> {
    pub fn new(run: &'a Run) -> Self {
        Self { run, agents: None, numbers: FxHashMap::default(), models: Vec::new() }
    }

    #[inline]
    pub fn model_of(&mut self, id: Option<AgentId>) -> Result<usize, Halt> {
        if let Some(number) = self.numbers.get(&id) {
            return Ok(*number);
        }
        within_limit(self.numbers.len(), "distinct agents")?;
        if self.agents.is_none() {
            self.agents = Some(self.run.agents_or_those_beside()?);
        }
        let model = model_called(self.agents.as_deref().unwrap_or_default(), id);
        let number = self.models.iter().position(|known| *known == model).unwrap_or(self.models.len());
        if number == self.models.len() {
            self.models.push(model);
        }
        self.numbers.insert(id, number);
        Ok(number)
    }

    pub fn into_models(self) -> Vec<StatedDevice> {
        self.models
    }
}

/// The model that `id` means. It states nothing if that could be one of several.
fn model_called(agents: &[Agent], id: Option<AgentId>) -> StatedDevice {
    let mut gpus: Vec<&Agent> = id.into_iter().flat_map(|id| gpus_called(agents, id)).collect();
    if gpus.is_empty() {
        gpus.extend(agents.iter().filter(|agent| agent.kind == AgentKind::Gpu));
    }
    let mut models = gpus.into_iter().map(device_of);
    let first = models.next().unwrap_or_default();
    if models.all(|model| model == first) { first } else { StatedDevice::default() }
}
