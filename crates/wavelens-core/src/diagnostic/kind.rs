//! The table of every kind of diagnostic.

use super::{Impact, Severity};

/// Makes the enum and its look-ups from one row for each kind: its code, severity and impact.
macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident: $code:literal, $severity:ident, $impact:ident;)*) => {
        /// What a [`Diagnostic`](super::Diagnostic) is about. Lists are shown in this order, and no rule depends on it.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
        #[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum DiagnosticKind {
            $($(#[$doc])* $kind,)*
        }

        impl DiagnosticKind {
            /// Its name as text shows it, such as `damaged-row`.
            pub fn code(self) -> &'static str {
                match self {
                    $(Self::$kind => $code,)*
                }
            }

            pub(super) fn severity(self) -> Severity {
                match self {
                    $(Self::$kind => Severity::$severity,)*
                }
            }

            pub(super) fn impact(self) -> Impact {
                match self {
                    $(Self::$kind => Impact::$impact,)*
                }
            }
        }
    };
}

kinds! {
    // Thread traces.
    /// A trace that gave nothing, beside others of its dispatch that did.
    UnreadableTrace: "unreadable-trace", Error, Damaged;
    /// A trace that was decoded only in part, or holds what no GPU writes.
    DamagedTrace: "damaged-trace", Error, Damaged;
    /// The code that the waves ran has no file, or one that cannot be read.
    MissingCode: "missing-code", Error, NoCode;
    /// Traces without code object markers, whose addresses could not be placed.
    NoMarkers: "no-markers", Error, NoCode;
    /// Traced instructions that match no code.
    Unmatched: "unmatched", Warning, Short;
    /// The hardware dropped data.
    DataLost: "data-lost", Warning, Cut;
    /// Waves whose start or end is outside the trace.
    CutWaves: "cut-waves", Warning, Cut;
    /// No wave ran on the traced compute unit.
    NoWaves: "no-waves", Warning, Empty;
    /// The traced waves left at once, so the trace says nothing of the kernel's work.
    NoWork: "no-work", Warning, Empty;
    /// A trace that shows waves and no launch, as memory does that the hardware never wrote.
    StaleTrace: "stale-trace", Warning, Empty;
    /// Several kernels in one trace.
    SeveralKernels: "several-kernels", Note, None;
    /// Counts or code objects without their traces.
    MissingTrace: "missing-trace", Note, Unconfirmed;
    /// A file or folder that cannot be read, and was done without.
    UnreadableFile: "unreadable-file", Warning, None;
    /// Source files whose text is not at hand.
    MissingSource: "missing-source", Warning, None;
    /// A load address that was worked out, not read.
    InferredLoad: "inferred-load", Warning, None;
    /// No source lines, or none that tell instructions apart.
    SourceLines: "source-lines", Note, None;

    // Any input.
    /// A dispatch, run or table that gave nothing.
    Unreadable: "unreadable", Error, LeftOut;
    /// A file that was named and is nothing that can be read.
    PassedOver: "passed-over", Warning, None;
    /// Data that was reached a second time, and counts once.
    Duplicate: "duplicate", Note, None;

    // Rows of tables.
    /// A row that does not fit its header.
    DamagedRow: "damaged-row", Error, Short;
    /// A row that ends before it starts.
    EndsBeforeStart: "ends-before-start", Error, Short;
    /// A row that was written wrong, and could be recovered.
    RepairedRow: "repaired-row", Warning, None;
    /// Timestamps that a spreadsheet has rounded.
    RoundedTimestamps: "rounded-timestamps", Warning, Short;
    /// A counter value that is no finite number.
    NoCounterValue: "no-counter-value", Warning, Short;
    /// A start or end that cannot be true.
    ImpossibleTime: "impossible-time", Warning, Short;
    /// Dispatches that kernel replay recorded once for each pass, and that count once.
    KernelReplay: "kernel-replay", Note, None;
    /// Ends of ranges that cannot be paired with their starts.
    UnpairedRanges: "unpaired-ranges", Warning, Short;
    /// Records of a kind that is not read from this format.
    UnreadRecords: "unread-records", Warning, Short;
    /// Counters that only some of a kernel's dispatches have.
    PartialCounters: "partial-counters", Warning, Short;
    /// Passes that ran a kernel different numbers of times.
    UnevenPasses: "uneven-passes", Warning, Short;
    /// A file that ends too soon, and gives what came before.
    CutTable: "cut-table", Error, Short;
    /// A PyTorch trace that recorded only the host.
    NoGpuEvents: "no-gpu-events", Warning, None;

    // Timelines and phases.
    /// Operations that a range or a window of time may have placed wrongly.
    UncertainPhase: "uncertain-phase", Warning, None;
    /// Kernels that the profiler ran one at a time.
    Serialised: "serialised", Warning, None;
    /// Operations that ran, and whose time looks idle.
    AbsentOperations: "absent-operations", Warning, None;
    /// Launches or copies that were not traced.
    Untraced: "untraced", Note, None;
    /// A beginning with most of the idle time and little of the work.
    StartUp: "start-up", Note, None;
    /// Collectives that cannot be paired between ranks.
    UnpairedCollectives: "unpaired-collectives", Note, None;
    /// Ranks of a job whose traces were not given.
    AbsentRanks: "absent-ranks", Note, None;

    // Consistency of tables.
    /// A table with a header and no rows.
    NoRows: "no-rows", Warning, None;
    /// A run without kernel dispatches.
    NoKernels: "no-kernels", Warning, None;
    /// A run whose agents are listed nowhere.
    NoAgents: "no-agents", Warning, None;
    /// Agents whose indices do not follow from each other.
    AgentNumbering: "agent-numbering", Error, None;
    /// Two files of a run that list different agents.
    AgentsDiffer: "agents-differ", Error, None;
    /// An agent with resources that its kind does not have.
    AgentResources: "agent-resources", Warning, None;
    /// A row without its agent.
    AgentMissing: "agent-missing", Error, None;
    /// An agent that is not spelled as the agent-index mode spells it.
    AgentLabel: "agent-label", Error, None;
    /// An agent that the host does not have.
    AgentUnknown: "agent-unknown", Error, None;
    /// An agent that is not the one on which the work ran.
    AgentMismatch: "agent-mismatch", Error, None;
    /// Agent-index modes that cannot be told apart, and mean the same agents.
    AgentIndexAlike: "agent-index-alike", Warning, None;
    /// Agent-index modes that cannot be told apart, and mean different agents.
    AgentIndexAmbiguous: "agent-index-ambiguous", Warning, None;
    /// A kernel on an agent that is no GPU.
    KernelNotOnGpu: "kernel-not-on-gpu", Error, None;
    /// A copy whose direction does not fit its two agents.
    CopyDirection: "copy-direction", Error, None;
    /// A row of statistics that contradicts itself.
    Statistics: "statistics", Error, None;
    /// Two files of a run whose totals differ.
    TotalsDiffer: "totals-differ", Error, None;
    /// A dispatch that two files describe differently.
    DispatchDiffers: "dispatch-differs", Warning, None;
    /// Dispatch ids that are missing from their sequence.
    DispatchGaps: "dispatch-gaps", Warning, None;
    /// Counters that are zero throughout.
    ZeroCounters: "zero-counters", Warning, None;
    /// More cycles were counted than fit in a kernel's time.
    ExcessCycles: "excess-cycles", Warning, None;
    /// The files do not say enough of the GPU for all metrics and peaks.
    UnknownGpu: "unknown-gpu", Warning, None;
    /// The files say something of the GPU that cannot be true, and it is corrected.
    WrongGpuFacts: "wrong-gpu-facts", Warning, None;
    /// An id of 0.
    ZeroId: "zero-id", Warning, None;
    /// An id that comes twice.
    RepeatedId: "repeated-id", Warning, None;
    /// An operation that no API call started.
    NoMatchingCall: "no-matching-call", Warning, None;
    /// Memory that was allocated and never freed.
    NotFreed: "not-freed", Warning, None;

    // Comparisons.
    /// The sides ran on different GPUs.
    DifferentGpus: "different-gpus", Warning, None;
    /// The two kernels share little code.
    Unrelated: "unrelated", Warning, None;
    /// A side lost data, or some of it cannot be read.
    Incomplete: "incomplete", Warning, Short;
    /// A kernel was dispatched on both sides but has no figure on one, so its change is unknown.
    Unmeasured: "unmeasured", Warning, Short;
    /// A gate that can neither pass nor fail.
    Undecided: "undecided", Warning, None;
    /// A variant that cannot be read, or cannot be compared with the rest.
    Unranked: "unranked", Error, LeftOut;
    /// The kernel was launched with another grid.
    DifferentGrids: "different-grids", Note, None;
    /// Both sides ran the same instructions.
    SameCode: "same-code", Note, None;
    /// A wave does other work than before.
    DifferentWork: "different-work", Note, None;
    /// Two figures of one kernel contradict each other.
    Disagreement: "disagreement", Note, None;
    /// The kernels were paired by something other than their names alone.
    Pairing: "pairing", Note, None;
    /// Idle is left out of both sides' costs, since one does not have it.
    NoIdle: "no-idle", Note, None;
    /// Dispatches with no executed instruction were left out.
    EmptyDispatches: "empty-dispatches", Note, None;
}
