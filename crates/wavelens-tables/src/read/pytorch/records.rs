//! The events of a PyTorch trace into records.

use std::sync::Arc;

use wavelens_core::DiagnosticKind;

use super::event::{Arguments, Category, Event};
use crate::model::{AgentId, Call, Collective, Dispatch, Kind, MemoryCopy, Record, Span};
use crate::read::span;
use crate::read::words::Cache;

/// The directions of copies, by the word after `Memcpy`.
const DIRECTIONS: [(&str, &str); 5] = [
    ("HtoD", "HOST_TO_DEVICE"),
    ("DtoH", "DEVICE_TO_HOST"),
    ("DtoD", "DEVICE_TO_DEVICE"),
    ("PtoP", "DEVICE_TO_DEVICE"),
    ("HtoH", "HOST_TO_HOST"),
];

impl Category {
    pub(super) fn kind(self) -> Kind {
        match self {
            Self::Kernel => Kind::Dispatch,
            Self::Copy => Kind::Copy,
            Self::Call => Kind::Call,
            Self::Annotation | Self::Operator => Kind::Marker,
        }
    }
}

/// An event's time, or why it has none.
pub(super) fn time(event: &Event) -> Result<Span, (DiagnosticKind, String)> {
    let Some((start_ns, duration_ns)) = event.start.nanoseconds().zip(event.duration.nanoseconds()) else {
        let message = "this event's ts or dur is missing, negative or no number; its time is left out";
        return Err((DiagnosticKind::ImpossibleTime, message.into()));
    };
    span(start_ns, start_ns.saturating_add(duration_ns))
}

/// Keeps one copy of each name.
#[derive(Debug, Default)]
pub(super) struct Converter {
    names: Cache<Arc<str>>,
}

impl Converter {
    fn name(&mut self, bytes: &[u8]) -> Arc<str> {
        self.names.get(bytes, || String::from_utf8_lossy(bytes).into())
    }

    pub fn record(&mut self, category: Category, event: &Event, time: Option<Span>) -> Record {
        let name = self.name(event.name.as_ref().map_or(&[], |name| &name.0));
        let no_arguments = Arguments::default();
        let arguments = event.arguments.as_ref().unwrap_or(&no_arguments);
        match category {
            Category::Kernel => Record::Dispatch(self.dispatch(name, event, arguments, time)),
            Category::Copy => Record::Copy(self.copy(name, event, arguments, time)),
            Category::Call => Record::Call(self.call(name, event, arguments, time)),
            Category::Annotation | Category::Operator => Record::Marker(self.call(name, event, arguments, time)),
        }
    }

    fn dispatch(&mut self, kernel: Arc<str>, event: &Event, arguments: &Arguments, time: Option<Span>) -> Dispatch {
        let workgroup_size = arguments.block.volume();
        Dispatch {
            kernel,
            agent: gpu(event, arguments),
            time,
            stream: arguments.stream.integer().or(event.thread.integer()),
            correlation: arguments.correlation.integer(),
            // Its grid counts workgroups.
            grid_size: arguments.grid.volume().zip(workgroup_size).map(|(grid, size)| grid.saturating_mul(size)),
            workgroup_size,
            lds_bytes: arguments.shared_memory.integer(),
            collective: self.collective(arguments).map(Arc::new),
            ..Dispatch::default()
        }
    }

    fn collective(&mut self, arguments: &Arguments) -> Option<Collective> {
        let kind = arguments.collective.text()?;
        let elements = arguments.elements_in.integer().max(arguments.elements_out.integer());
        let element_bytes = arguments.dtype.text().and_then(element_bytes);
        Some(Collective {
            kind: Some(self.name(kind.as_bytes())),
            group: arguments.group.text().map(|group| self.name(group.as_bytes())),
            group_size: arguments.group_size.integer(),
            bytes: elements.zip(element_bytes).map(|(elements, bytes)| elements.saturating_mul(bytes)),
        })
    }

    fn copy(&mut self, name: Arc<str>, event: &Event, arguments: &Arguments, time: Option<Span>) -> MemoryCopy {
        let direction = match DIRECTIONS.iter().find(|(word, _)| name.contains(word)) {
            Some((_, direction)) => self.name(direction.as_bytes()),
            None => name,
        };
        // The trace names only the GPU whose stream the copy was on.
        let gpu = gpu(event, arguments);
        let is_to_gpu = &*direction == "HOST_TO_DEVICE";
        MemoryCopy {
            source: gpu.filter(|_| !is_to_gpu),
            destination: gpu.filter(|_| is_to_gpu),
            direction,
            bytes: arguments.bytes.integer(),
            time,
            process: None,
            section: 0,
            stream: arguments.stream.integer().or(event.thread.integer()),
            correlation: arguments.correlation.integer(),
        }
    }

    fn call(&mut self, name: Arc<str>, event: &Event, arguments: &Arguments, time: Option<Span>) -> Call {
        Call {
            domain: self.name(event.category.text().unwrap_or_default().as_bytes()),
            name,
            time,
            process: event.process.integer(),
            section: 0,
            thread: event.thread.integer(),
            correlation: arguments.correlation.integer(),
        }
    }
}

/// An event on a GPU has that in place of its process id.
fn gpu(event: &Event, arguments: &Arguments) -> Option<AgentId> {
    arguments.device.integer().or(event.process.integer()).map(AgentId::Bare)
}

fn element_bytes(dtype: &str) -> Option<u64> {
    Some(match dtype {
        "Byte" | "Char" | "Bool" => 1,
        "Half" | "BFloat16" | "Short" => 2,
        "Float" | "Int" => 4,
        "Double" | "Long" | "ComplexFloat" => 8,
        _ if dtype.starts_with("Float8") => 1,
        _ => return None,
    })
}
