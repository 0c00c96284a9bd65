//! `generica completions` and `generica man`

use crate::desk::Desk;

#[test]
fn completions_and_man_pages_know_the_flags() {
    let desk = Desk::new();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = desk.run(&format!("completions {shell}")).output;
        assert!(
            script.contains("rank-model") && !script.contains("idle"),
            "{shell}"
        );
    }
    assert!(desk.run("man").output.contains("generica\\-explain(1)"));
    assert_eq!(desk.run("man -o man1").status, 0);
    assert!(desk.read("man1/generica-serve.1").contains("\\-\\-port"));
    desk.assert_fails("man -o lm/config.json", 1, "cannot write to lm/config.json");
}
