//! A match that people join from their browsers.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, ensure};
use replicate_runtime::web::{WebConfig, WebServer};
use serde_json::Value;
use walkdir::WalkDir;

use crate::Options;
use crate::local_match::LocalMatch;

pub fn run(options: &Options) -> anyhow::Result<()> {
    let socket = WebServer::bind_with(&options.bind, build_page().context("cannot build the page")?)?;
    println!("join with {}", socket.quic().join_string());
    println!("play at {}", socket.link());
    let mut game = LocalMatch::start(options, options.faults, Some(socket))?;
    let mut elapsed = Duration::ZERO;
    while elapsed < options.length() {
        elapsed += game.tick_aloud(elapsed);
    }
    game.finish()
}

fn build_page() -> anyhow::Result<WebConfig> {
    let out = std::env::current_exe()?.with_file_name("arena-page");
    let profile = if cfg!(debug_assertions) { "--profile=dev" } else { "--profile=release" };
    cargo(&[
        "run",
        "--quiet",
        "-p",
        "page",
        "--features=bindgen",
        "--",
        "--bundler",
        &out.to_string_lossy(),
        "--",
        "-p",
        "arena-web",
        profile,
    ])?;

    let mut config = WebConfig::default().file("gl.js", fs::read(package_folder("miniquad")?.join("js/gl.js"))?);
    for folder in [out, Path::new(env!("CARGO_MANIFEST_DIR")).join("../web/page")] {
        for file in WalkDir::new(&folder) {
            let file = file?.into_path();
            if file.is_file() {
                config = config.file(&file.strip_prefix(&folder)?.to_string_lossy(), fs::read(&file)?);
            }
        }
    }
    Ok(config)
}

/// Where Cargo keeps the source of a dependency.
fn package_folder(name: &str) -> anyhow::Result<PathBuf> {
    let metadata: Value = serde_json::from_slice(&cargo(&[
        "metadata",
        "--format-version=1",
        "--filter-platform=wasm32-unknown-unknown",
    ])?)?;
    let package = metadata["packages"].as_array().into_iter().flatten().find(|package| package["name"] == name);
    let manifest =
        package.and_then(|package| package["manifest_path"].as_str()).with_context(|| format!("{name} is missing"))?;
    Ok(Path::new(manifest).with_file_name(""))
}

fn cargo(arguments: &[&str]) -> anyhow::Result<Vec<u8>> {
    let mut cargo = Command::new(env!("CARGO"));
    let output = cargo.args(arguments).current_dir(env!("CARGO_MANIFEST_DIR")).stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "`cargo {}` failed", arguments[0]);
    Ok(output.stdout)
}
