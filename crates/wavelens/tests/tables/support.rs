//! A folder to put files in and run the command on.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::Value;

pub struct Folder(tempfile::TempDir);

pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn with(name: &str, content: impl AsRef<[u8]>) -> Self {
        let folder = Self::new();
        folder.put(name, content);
        folder
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn put(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap()
    }

    pub fn run(&self, arguments: &str) -> Ran {
        run_in(self.path(), arguments)
    }

    pub fn json(&self, arguments: &str) -> Value {
        json_in(self.path(), arguments)
    }

    /// The message of a command that must be unable to run.
    pub fn refusal(&self, arguments: &str) -> String {
        let ran = self.run(arguments);
        assert_eq!(ran.status, 2, "{}{}", ran.out, ran.err);
        ran.err
    }

    /// The errors of `check`, each as `code file:row`. They must agree with its exit status.
    pub fn errors(&self, arguments: &str) -> Vec<String> {
        let ran = self.run(&format!("check {arguments} --json"));
        let verdict: Value = serde_json::from_str(&ran.out).expect(&ran.err);
        let errors = places(&verdict["findings"], "error");
        assert_eq!(ran.status, i32::from(!errors.is_empty()));
        errors
    }
}

pub fn run_in(folder: &Path, arguments: &str) -> Ran {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_wavelens"));
    let output = command.current_dir(folder).args(arguments.split(' ')).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { status: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
}

pub fn json_in(folder: &Path, arguments: &str) -> Value {
    let ran = run_in(folder, &format!("{arguments} --json"));
    assert_eq!(ran.status, 0, "{arguments}: {}{}", ran.out, ran.err);
    serde_json::from_str(&ran.out).unwrap()
}

/// The findings of one severity, each as `code file:row`.
pub fn places(findings: &Value, severity: &str) -> Vec<String> {
    let place = |finding: &Value| {
        let (code, file) = (finding["code"].as_str().unwrap(), finding["file"].as_str().unwrap());
        let row = finding["row"].as_u64().map_or(String::new(), |row| format!(":{row}"));
        format!("{code} {}{row}", file.trim_start_matches("./"))
    };
    findings.as_array().unwrap().iter().filter(|finding| finding["severity"] == severity).map(place).collect()
}

/// One field of each element of a list.
pub fn each(list: &Value, pointer: &str) -> Value {
    list.as_array().unwrap().iter().map(|element| element.pointer(pointer).cloned().unwrap_or_default()).collect()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}
