//! One element of `traceEvents`, with the fields that are read. Their types differ between releases of PyTorch.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Deserializer, de};
use serde_json::value::RawValue;
use wavelens_core::words::fixed_point;

/// What an event is, by its `cat`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Category {
    Kernel,
    Copy,
    Call,
    Annotation,
    Operator,
}

impl Category {
    /// `None` for the events that are not read. The names with capitals are those of PyTorch before 1.13.
    pub fn called(name: &[u8]) -> Option<Self> {
        Some(match name {
            b"kernel" | b"gpu_memset" | b"Kernel" | b"Memset" => Self::Kernel,
            b"gpu_memcpy" | b"Memcpy" => Self::Copy,
            b"cuda_runtime" | b"cuda_driver" | b"Runtime" => Self::Call,
            b"user_annotation" => Self::Annotation,
            b"cpu_op" | b"Operator" => Self::Operator,
            _ => return None,
        })
    }
}

/// A string whose bytes need not be UTF-8, and which is copied only if it has escapes.
#[derive(Debug, Default)]
pub(super) struct Bytes<'a>(pub Cow<'a, [u8]>);

impl<'de: 'a, 'a> Deserialize<'de> for Bytes<'a> {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        struct BytesVisitor;
        impl<'de> de::Visitor<'de> for BytesVisitor {
            type Value = Bytes<'de>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
                Ok(Bytes(Cow::Borrowed(bytes)))
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
                Ok(Bytes(Cow::Owned(bytes.to_vec())))
            }
        }
        json.deserialize_bytes(BytesVisitor)
    }
}

/// Any value or none, which is looked at only if it is needed.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(transparent)]
pub(super) struct Field<'a>(#[serde(borrow)] Option<&'a RawValue>);

impl<'a> Field<'a> {
    /// As it is written, without quotes.
    pub fn text(self) -> Option<&'a str> {
        Some(self.0?.get().trim_matches('"'))
    }

    /// From `7`, `7.0`, `"7"` or `"stream 7"`.
    pub fn integer(self) -> Option<u64> {
        fixed_point(self.text()?.rsplit(' ').next()?, 0)
    }

    /// From microseconds, which a double would not hold to the nanosecond.
    pub fn nanoseconds(self) -> Option<u64> {
        let text = self.text()?;
        fixed_point(text, 3).or_else(|| {
            let with_exponent = text.parse::<f64>().ok().filter(|_| text.contains(['e', 'E']))?;
            fixed_point(&with_exponent.to_string(), 3)
        })
    }

    /// The product of a list of three sizes.
    pub fn volume(self) -> Option<u64> {
        let sizes: [u64; 3] = serde_json::from_str(self.text()?).ok()?;
        sizes.into_iter().reduce(u64::saturating_mul)
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Event<'a> {
    #[serde(borrow)]
    pub ph: Field<'a>,
    pub cat: Field<'a>,
    #[serde(borrow)]
    pub name: Option<Bytes<'a>>,
    pub pid: Field<'a>,
    pub tid: Field<'a>,
    pub ts: Field<'a>,
    pub dur: Field<'a>,
    pub args: Option<Arguments<'a>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Arguments<'a> {
    #[serde(borrow)]
    pub device: Field<'a>,
    pub stream: Field<'a>,
    pub correlation: Field<'a>,
    pub bytes: Field<'a>,
    pub grid: Field<'a>,
    pub block: Field<'a>,
    #[serde(rename = "shared memory")]
    pub shared_memory: Field<'a>,
    #[serde(rename = "Collective name")]
    pub collective: Field<'a>,
    #[serde(rename = "Process Group Name")]
    pub group: Field<'a>,
    #[serde(rename = "Group size")]
    pub group_size: Field<'a>,
    #[serde(rename = "In msg nelems")]
    pub elements_in: Field<'a>,
    #[serde(rename = "Out msg nelems")]
    pub elements_out: Field<'a>,
    pub dtype: Field<'a>,
}
