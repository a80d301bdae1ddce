//! Keeps the tutorial and this crate the same.

#[test]
fn the_tutorials_code_adds_up_to_this_crate() {
    let blocks = include_str!("../../../docs/tutorial.md").split("```").filter(|block| block.starts_with("rust"));
    let shown = blocks.flat_map(|block| block.lines().skip(1)).filter(|line| !line.starts_with("# "));
    let files = [
        include_str!("../src/lib.rs"),
        include_str!("../src/bin/server.rs"),
        include_str!("../src/bin/client.rs"),
        include_str!("pull.rs"),
    ];
    let is_code = |line: &&str| !line.is_empty();
    let written = files.into_iter().flat_map(str::lines);
    assert_eq!(shown.filter(is_code).collect::<Vec<_>>(), written.filter(is_code).collect::<Vec<_>>());
}
