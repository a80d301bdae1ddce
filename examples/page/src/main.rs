//! Builds a program for the browser. `wasm-bindgen` must be of the lock file's version, which as a library it always is.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};
use clap::Parser;
use serde_json::{Deserializer, Value};
use wasm_bindgen_cli_support::Bindgen;

/// Writes `game.js` and `game_bg.wasm`. Set WASM_RUSTC if the target belongs to another compiler than your usual one.
#[derive(Parser)]
struct Options {
    /// The folder to write to
    out: PathBuf,
    /// Leaves it to the page to instantiate the module, with the imports in `game_bg.js`
    #[arg(long)]
    bundler: bool,
    /// Leaves out the names of functions, which only backtraces need
    #[arg(long)]
    strip: bool,
    /// What to tell `cargo build`, which must choose one program
    #[arg(last = true)]
    build: Vec<String>,
}

fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.args(["build", "--target=wasm32-unknown-unknown", "--message-format=json-render-diagnostics"]);
    // Its own folder, where another compiler's build scripts replace nobody's.
    cargo.arg("--target-dir").arg(env::current_exe()?.with_file_name("../wasm"));
    let built = cargo
        .args(&options.build)
        .envs(env::var_os("WASM_RUSTC").map(|rustc| ("RUSTC", rustc)))
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(built.status.success(), "the build failed. It needs `rustup target add wasm32-unknown-unknown`, once");

    let messages = Deserializer::from_slice(&built.stdout).into_iter::<Value>().flatten();
    let module = messages.filter_map(|message| message["executable"].as_str().map(PathBuf::from)).last();
    let mut bindgen = Bindgen::new();
    if options.bundler { bindgen.bundler(true) } else { bindgen.web(true) }?;
    bindgen.input_path(module.context("the build made no program")?).out_name("game").omit_default_module_path(false);
    bindgen.remove_name_section(options.strip).generate(&options.out)
}
