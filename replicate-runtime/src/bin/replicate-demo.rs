//! Shows what is in a demo, with no game code.

use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Parser;
use replicate_runtime::demo::tools::{self, ToolError};
use replicate_runtime::demo::{Demo, DemoError};
use replicate_runtime::inspector::Inspector;

/// Shows what is in a replicate demo. It needs no game code.
#[derive(Parser)]
#[command(name = "replicate-demo", version)]
enum Command {
    /// Prints the length, the classes, and the bytes by class, field and call
    Info {
        /// The demo
        file: PathBuf,
    },
    /// Prints one JSON record a line
    Dump {
        /// The demo
        file: PathBuf,
    },
    /// Prints a link to a page that shows it, and serves that to this machine until Ctrl-C
    Inspect {
        /// The demo
        file: PathBuf,
        /// The port to listen on. Without it: any that is free
        #[arg(long)]
        port: Option<u16>,
    },
}

fn main() -> ExitCode {
    match run(Command::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever reads has seen enough, as `head` does.
        Err(ToolError::Output(error)) if error.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(command: Command) -> Result<(), ToolError> {
    match command {
        Command::Info { file } => print(&file, |demo, out| {
            let size = file.metadata().map_err(DemoError::from)?.len();
            let mut progress = Progress::new(io::stderr().is_terminal());
            let report = tools::info(demo, size, &mut |share| progress.show(share));
            drop(progress);
            Ok(write!(out, "{}", report?)?)
        }),
        Command::Dump { file } => print(&file, |demo, out| {
            let mut progress = Progress::new(io::stderr().is_terminal() && !io::stdout().is_terminal());
            tools::dump(demo, out, &mut |share| progress.show(share))
        }),
        Command::Inspect { file, port } => {
            let inspector = Inspector::bind(port.unwrap_or(0)).map_err(ToolError::Inspector)?;
            inspector.show_demo(file)?;
            writeln!(io::stdout(), "inspect at {}", inspector.link())?;
            loop {
                std::thread::park();
            }
        }
    }
}

fn print(file: &Path, tool: impl FnOnce(Demo, &mut dyn Write) -> Result<(), ToolError>) -> Result<(), ToolError> {
    let demo = Demo::open(file)?;
    if demo.is_cut_off() {
        eprintln!("warning: the demo is cut off, and ends with its last whole chunk");
    }
    let mut out = BufWriter::new(io::stdout().lock());
    let outcome = tool(demo, &mut out);
    out.flush()?;
    outcome
}

/// A percentage on standard error, for work that takes over a second.
struct Progress {
    started: Instant,
    next: Duration,
    /// Whether it keeps to one line, and not one for each report.
    rewrites: bool,
    has_shown: bool,
}

impl Progress {
    #[expect(clippy::disallowed_methods, reason = "a program may read the clock")]
    fn new(rewrites: bool) -> Self {
        Self { started: Instant::now(), next: Duration::from_secs(1), rewrites, has_shown: false }
    }

    fn show(&mut self, share: f64) {
        if self.started.elapsed() >= self.next {
            self.next = self.started.elapsed() + Duration::from_millis(if self.rewrites { 200 } else { 2000 });
            self.has_shown = true;
            // Progress that cannot be shown is no reason to stop.
            write!(io::stderr(), "{:3.0}% read{}", share * 100.0, if self.rewrites { '\r' } else { '\n' }).ok();
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.rewrites && self.has_shown {
            write!(io::stderr(), "         \r").ok();
        }
    }
}
