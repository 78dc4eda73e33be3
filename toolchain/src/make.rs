//! A run of `make` that cannot outlive this process.

use std::io::{self, BufRead, BufReader, PipeReader, Write};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};

use anyhow::{Context, Result};

use crate::{Tool, require};

/// Becomes make, beside a watcher that terminates it if standard input closes without a line.
/// That happens however this process ends, with no signal handler, and make passes the signal on
/// to the running tool.
const TETHERED: &str = r#"
exec 3<&0 </dev/null
{ read -r _ <&3 || kill "$$"; } >/dev/null 2>&1 &
exec "$0" 3<&-
"#;

pub(crate) struct Make {
    child: Child,
    output: BufReader<PipeReader>,
}

impl Make {
    pub fn start(dir: &Path) -> Result<Self> {
        let (reader, writer) = io::pipe()?;
        let child = Command::new("sh")
            .args(["-c", TETHERED])
            .arg(require(Tool::Make)?)
            .current_dir(dir)
            // An outer make's options, such as --ignore-errors, must not reach this one.
            .env_remove("MAKEFLAGS")
            .env_remove("MAKELEVEL")
            .stdin(Stdio::piped())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn()
            .with_context(|| format!("cannot run make in {}", dir.display()))?;
        Ok(Self {
            child,
            output: BufReader::new(reader),
        })
    }

    /// The next line of standard output or error, until make ends.
    pub fn next_line(&mut self) -> io::Result<Option<String>> {
        let mut line = Vec::new();
        let length = self.output.read_until(b'\n', &mut line)?;
        Ok((length > 0).then(|| String::from_utf8_lossy(&line).trim_end().to_owned()))
    }

    /// Dismisses the watcher and waits for make.
    pub fn finish(mut self) -> io::Result<ExitStatus> {
        if let Some(mut tether) = self.child.stdin.take() {
            // This fails only if a signal has already ended the watcher.
            tether.write_all(b"\n").ok();
        }
        self.child.wait()
    }
}

impl Drop for Make {
    /// Stops an unfinished run: waiting closes standard input first.
    fn drop(&mut self) {
        self.child.wait().ok();
    }
}
